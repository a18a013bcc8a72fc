"""`hf:OWNER/NAME`: a detector's ONNX file on the Hugging Face hub, and the files that go with it."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Self

from huggingface_hub import constants

from framehawk.claims import save
from framehawk.detectors import hub
from framehawk.detectors.neural.downloads import Progress, turn_at, watched
from framehawk.detectors.neural.named import folders
from framehawk.detectors.neural.reading import CONFIGURATIONS, data_files
from framehawk.errors import ModelError, ModelUnavailableError, OutputError
from framehawk.project.catalogue import CATALOGUE, HUB
from framehawk.project.specs.base import FetchOptions

USUAL_FILES = ("onnx/model.onnx", "model.onnx")
MOST_LISTED = 12
_NAME = re.compile(rf"{HUB}(\w[\w.-]*/\w[\w.-]*)(?:/((?:\w[\w.+ -]*/)*\w[\w.+ -]*\.onnx)|/)?", re.ASCII)


@dataclass(frozen=True)
class Repository:
    name: str
    file: str | None  # if the user chose one

    @classmethod
    def parse(cls, model: str) -> Self:
        if not (match := _NAME.fullmatch(model)) or re.search(r"\.\.|--", match[1]):
            problem = f"{model!r} is neither {HUB}OWNER/NAME nor {HUB}OWNER/NAME/FILE.onnx."
            if model.endswith(".pt"):
                file = PurePosixPath(model).name
                problem += f" Download it, and convert it with: yolo export model={file} format=onnx"
            raise ModelError(problem)
        return cls(match[1], match[2])

    def __str__(self) -> str:
        return HUB + "/".join(filter(None, [self.name, self.file]))

    def present(self, options: FetchOptions) -> tuple[Path, str] | None:
        """The folder of a whole copy of the repository's model, and the ONNX file's name in it."""
        for root in (folder / self.name for folder in folders(options)):
            names = [path.relative_to(root).as_posix() for path in root.rglob("*.onnx")]
            if names and self.file in (None, *names):
                return root, self._choice(names)
        with suppress(OSError, ValueError):
            snapshot, *files = self._receipt.read_text("utf-8").splitlines()
            root = Path(constants.HF_HUB_CACHE, snapshot)
            if files and all((root / file).is_file() for file in files):
                return root, files[0]
        return None

    def obtain(self, options: FetchOptions, progress: Progress | None) -> tuple[Path, str]:
        address = hub.address(self.name)

        def failure(reason: str) -> str:
            return (
                f"Cannot get the model {self}: {reason}. Check the name; a private one needs HF_TOKEN. "
                f"Or download {self.file or 'the ONNX file'} and any {' and '.join(CONFIGURATIONS)} from "
                f"{address} into one folder, and give the ONNX file to --model."
            )

        if found := self.present(options):
            return found
        if options.offline:
            raise ModelUnavailableError(
                failure("it is not on this machine, and --offline allows no download")
            )
        with turn_at(self.name.replace("/", "--"), progress):
            return self.present(options) or watched(
                self._download, f"{self} from {address}", progress, failure
            )

    @property
    def _receipt(self) -> Path:
        """The hub's cache alone cannot tell which file is the model's, nor whether all came with it."""
        name = hashlib.sha256(str(self).encode()).hexdigest()[:32]
        return Path(constants.HF_ASSETS_CACHE, "framehawk", name)

    def _download(self, progress: Progress) -> tuple[Path, str]:
        file = None
        for name in [self.file] if self.file else USUAL_FILES:
            is_there = hub.has(self.name, name)
            progress(0, 0)
            if is_there:
                file = name
                break
        file = file or self._choice([name for name in hub.files_of(self.name) if name.endswith(".onnx")])
        path = hub.download(self.name, file, progress)
        folder = PurePosixPath(file).parent
        root = path.parents[len(folder.parts)]
        others = [str(folder / name) for name in data_files(path)]
        for name in CONFIGURATIONS:
            places = dict.fromkeys([str(folder / name), str(folder.parent / name)])
            others += [place for place in places if hub.has(self.name, place)]
        for other in others:
            if hub.download(self.name, other, progress) != root / other:
                raise ModelUnavailableError(f"{self} changed while it was downloaded. Try again.")
        with suppress(OutputError):  # it is then asked for again
            lines = [root.relative_to(Path(constants.HF_HUB_CACHE).absolute()).as_posix(), file, *others]
            save(self._receipt, "\n".join(lines).encode(), force=True)
        return root, file

    def _choice(self, names: Sequence[str]) -> str:
        """Among the repository's ONNX files."""
        for name in [self.file] if self.file else names if len(names) == 1 else USUAL_FILES:
            if name in names:
                return name
        if names:
            problem = f"has no {self.file}" if self.file else "has several ONNX files"
            listed = ", ".join(sorted(names)[:MOST_LISTED])
            raise ModelError(f"{HUB}{self.name} {problem}. Add one of these to its name, after a /: {listed}")
        for entry in CATALOGUE.values():
            if entry.origin.casefold() == (HUB + self.name).casefold():
                raise ModelError(
                    f"{HUB}{self.name} has no ONNX file. Use --model {entry.name}, which needs none."
                )
        raise ModelError(
            f"{HUB}{self.name} has no ONNX file. Look for a copy that has one, or export it: "
            f"optimum-cli export onnx --model {self.name} FOLDER, or for Ultralytics' weights: "
            "yolo export model=FILE.pt format=onnx"
        )
