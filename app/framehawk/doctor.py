"""`--doctor`: what this installation can do, and what is missing."""

import platform
from importlib import metadata, util

from framehawk.devices import availability, describe_choice
from framehawk.gui.launch import display_problem
from framehawk.project.sections import DEVICES
from framehawk.sources import list_cameras

# Each module, and what is lost without it.
MODULES = {
    "numpy": "needed",
    "numba": "needed",
    "cv2": "needed",
    "av": "needed",
    "PySide6": "needed for the window",
    "onnxruntime": "needed for networks",
    "openvino": "only for faster networks on x86-64 processors",
    "cupy": "only for the GPU: the gpu extra",
    "distributed": "only for --cluster: the cluster extra",
    "torch": "only for framehawk-model export and train: the train extra",
}
# Their packages overwrite one another's files.
ONE_AT_A_TIME = ("cv2", "onnxruntime", "cupy")


def report() -> None:
    owners = metadata.packages_distributions()
    print(f"Python {platform.python_version()} on {platform.platform()}\n\nDevices")
    for name in DEVICES:
        usable, detail = availability(name)
        print(f"  {name:12} {'yes' if usable else 'no':4} {detail}")
    print(f"  {describe_choice('auto')}\n\nLibraries")
    for module, need in {"framehawk": "", **MODULES}.items():
        packages = ", ".join(
            f"{name} {metadata.version(name)}" for name in sorted(set(owners.get(module, ())))
        )
        print(f"  {module:12} {packages or ('present' if util.find_spec(module) else f'missing ({need})')}")
    print("\nCameras")
    cameras = list(map(str, list_cameras())) if util.find_spec("cv2") else ["unknown without cv2"]
    for camera in cameras or ["none found"]:
        print(f"  {camera}")
    print(f"\nWindow\n  {display_problem() or 'ready'}")
    for module in ONE_AT_A_TIME:
        if len(packages_of := sorted(set(owners.get(module, ())))) > 1:
            print(
                f"\n{' and '.join(packages_of)} both provide {module}. Uninstall them all, then install one."
            )
