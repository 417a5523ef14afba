import pytest

from models.model import ModelError
from models.registry import PRESETS, build


def test_the_most_specific_setting_wins():
    models = build(["naive", "damped", "damped:months=9"], {"months": "2", "damped.months": "4", "seed": 7})
    assert [models["damped"].months, models["damped:months=9"].months] == [4, 9]
    assert {model.seed for model in models.values()} == {7}


def test_a_setting_for_a_model_that_was_not_chosen_is_checked_and_left_aside():
    assert list(build(["naive"], {"damped.months": 4})) == ["naive"]


@pytest.mark.parametrize(
    ("specs", "settings", "message"),
    [
        (["recomended"], {}, "Did you mean recommended"),
        (["xyz"], {}, "Choose from arima, bp"),
        (["damped"], {"dampin": 1}, "Did you mean damping"),
        (["naive"], {"months": 1}, "no setting 'months' for naive"),
        (["naive"], {"dampd.months": 1}, "Did you mean damped"),
        (["damped:month=1"], {}, "Did you mean months"),
        (["damped:months"], {}, "has no value"),
        (["damped"], {"damping": "2"}, "damping=2: .* less than or equal to 1"),
    ],
)
def test_a_mistake_is_named_with_the_way_out(specs, settings, message):
    with pytest.raises(ModelError, match=message):
        build(specs, settings)


@pytest.mark.parametrize("name", [name for name in PRESETS if "lstm" not in name])
def test_a_short_name_is_its_spec(name):
    assert build([name], {})[name] == build([PRESETS[name]], {})[PRESETS[name]]


def test_a_short_name_takes_settings_as_its_model_does():
    [model] = build(["ssa-svr:folds=2"], {"folds": 9, "svr.rounds": 3, "ssa-svr.population": 4}).values()
    assert (model.folds, model.rounds, model.population, model.target) == (2, 3, 4, "level")
