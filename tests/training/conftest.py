import json

import cv2
import numpy as np
import pytest

RED, GREEN = (0, 0, 255), (0, 255, 0)
SUFFIXES = list(filter(cv2.haveImageWriter, [".png", ".jpg", ".webp"]))  # a CUDA build may lack some


def draw_shapes(folder, count=6):
    """Photos of a red triangle and a green square on black, as a COCO dataset in `folder`."""
    random = np.random.default_rng(0)
    (folder / "images").mkdir(parents=True)
    document = {
        "categories": [{"id": 7, "name": "square"}, {"id": 3, "name": "triangle"}],
        "images": [],
        "annotations": [],
    }
    for index in range(count):
        image = np.zeros((96, 128, 3), np.uint8)
        for category, colour, left in ((3, RED, 2), (7, GREEN, 66)):
            x, y, side = (
                left + int(random.integers(12)),
                int(random.integers(40)),
                int(random.integers(36, 50)),
            )
            corners = [(x, y), (x, y + side), (x + side, y + side), (x + side, y)][
                : 3 if category == 3 else 4
            ]
            cv2.fillPoly(image, [np.array(corners)], colour)
            document["annotations"].append(
                {
                    "id": len(document["annotations"]) + 1,
                    "image_id": index,
                    "category_id": category,
                    "bbox": [x, y, side + 1, side + 1],
                    "segmentation": [(np.ravel(corners) + 0.5).tolist()],
                }
            )
        name = f"{index}{SUFFIXES[index % len(SUFFIXES)]}"
        cv2.imwrite(str(folder / "images" / name), image)
        document["images"].append({"id": index, "file_name": name, "width": 128, "height": 96})
    (folder / "train.json").write_text(json.dumps(document))
    return folder / "train.json"


@pytest.fixture
def shapes(tmp_path):
    return draw_shapes(tmp_path / "shapes")


@pytest.fixture
def edit(shapes):
    """Applies a function to the dataset's JSON document."""

    def apply(change):
        document = json.loads(shapes.read_text())
        change(document)
        shapes.write_text(json.dumps(document))
        return shapes

    return apply


@pytest.fixture
def torch():
    """PyTorch, seeded and on one thread."""
    torch = pytest.importorskip("torch")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.manual_seed(0)
    yield torch
    torch.set_num_threads(threads)


@pytest.fixture
def slots(shapes, torch):
    from framehawk.training.dataset import read_dataset
    from framehawk.training.pool import Pool

    pool = Pool(read_dataset(shapes).photos, 128, torch.device("cpu"), seed=0)
    pool.fill()
    pool.close()
    return pool.slots
