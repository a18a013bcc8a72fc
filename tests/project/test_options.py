import pickle
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from framehawk import Project
from framehawk.errors import UsageError
from framehawk.project.project import OPTIONS


def test_text_and_python_values_mean_the_same():
    typed = Project.of(min_size="30X40", max_size="90", angles="0:360:15", scale="0.5", min_neighbors="3")
    assert typed == Project.of(
        min_size=(30, 40), max_size=90, angles=[0, 360, 15], scale=0.5, min_neighbors=3
    )
    assert pickle.loads(pickle.dumps(typed)) == typed


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("scale", 0),
        ("scale", "nan"),
        ("min_neighbors", 1.5),
        ("min_size", "3x"),
        ("angles", "0:360:0"),
        ("angles", "0:720:5"),
        ("grey", "red"),
    ],
)
def test_a_bad_value_names_its_option(name, value):
    with pytest.raises(UsageError, match=f"{OPTIONS[name].flag} takes"):
        Project().changed(**{name: value})


def test_points_make_one_shape_and_a_list_of_angles_is_no_sweep():
    assert (
        Project.of(line=[(0, 0), (7, 0)]) == Project.of(line="0,0,7,0") == Project.of(line=[[(0, 0), (7, 0)]])
    )
    with pytest.raises(UsageError, match="FROM:TO:STEP"):
        Project.of(angles=[0, 90, 180])


def test_a_model_implies_its_detector():
    def kinds(**options):
        return [spec.kind for spec in Project.of(**options).specs]

    assert kinds(svm="daimler") == ["hog"]
    assert kinds(model="person", detector="cascade") == ["cascade"]
    assert kinds(model="person", cascade=["a.xml", "b.xml"]) == ["network", "cascade", "cascade"]
    with pytest.raises(UsageError, match="'scal'"):
        Project.of(scal=2)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(sorted(OPTIONS)), st.text("0123456789.,:xe-inf ", max_size=10))
def test_any_text_is_refused_or_has_one_canonical_form(name, text):
    try:
        value = OPTIONS[name].parse(text)
    except UsageError:
        return
    assert OPTIONS[name].parse(value) == value


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, framehawk, framehawk.project.project; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"PySide6", "cupy", "numba", "onnxruntime", "numpy"} & set(loaded)
