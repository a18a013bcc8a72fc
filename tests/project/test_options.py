import pickle
import subprocess
import sys
from dataclasses import replace

import pytest
from framehawk.settings import Settings
from framehawk.settings.declare import declared_options
from hypothesis import given, settings
from hypothesis import strategies as st

from framehawk.errors import UsageError

OPTIONS = declared_options(Settings)


def test_text_and_python_values_mean_the_same():
    typed = Settings(min_size="30X40", max_size="90", angles="0:360:15", scale="0.5", min_neighbors="3")
    assert typed == Settings(min_size=(30, 40), max_size=90, angles=[0, 360, 15], scale=0.5, min_neighbors=3)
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
        replace(Settings(), **{name: value})


def test_points_make_one_shape_and_a_list_of_angles_is_no_sweep():
    assert Settings(line=[(0, 0), (7, 0)]) == Settings(line="0,0,7,0") == Settings(line=[[(0, 0), (7, 0)]])
    with pytest.raises(UsageError, match="FROM:TO:STEP"):
        Settings(angles=[0, 90, 180])


def test_a_model_implies_its_detector():
    assert Settings.from_options(svm="daimler").detector_name == "hog"
    assert Settings.from_options(model="person", detector="cascade").detector_name == "cascade"
    with pytest.raises(UsageError, match="--detector"):
        Settings.from_options(model="person", cascade="a.xml")
    with pytest.raises(UsageError, match="'scal'"):
        Settings.from_options(scal=2)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(sorted(OPTIONS)), st.text("0123456789.,:xe-inf ", max_size=10))
def test_any_text_is_refused_or_has_one_canonical_form(name, text):
    try:
        value = OPTIONS[name].parse(text)
    except UsageError:
        return
    assert OPTIONS[name].parse(value) == value


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, framehawk, framehawk.settings; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"PySide6", "cupy", "numba", "onnxruntime", "numpy"} & set(loaded)
