"""The models by name, imported only when asked for."""

from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from pkgutil import resolve_name
from typing import get_args

from pydantic import ValidationError

from models.model import Model, ModelError
from models.tuners.registry import TunerName

MODELS = {
    "naive": "models.methods.baselines:Naive",
    "damped": "models.methods.baselines:Damped",
    "arima": "models.methods.arima:Arima",
    "gm11": "models.methods.grey.models:Gm11",
    "fgm": "models.methods.grey.models:Fgm",
    "mkfgm": "models.methods.grey.models:Mkfgm",
    "wmgm": "models.methods.grey.models:Wmgm",
    "svr": "models.methods.svr.model:Svr",
    "nusvr": "models.methods.svr.model:NuSvr",
    "bp": "models.methods.neural.bp:Bp",
    "bp-adaboost": "models.methods.neural.bp:BpAdaboost",
    "lstm": "models.methods.neural.lstm:Lstm",
    "pso-lstm": "models.methods.neural.lstm:PsoLstm",
    "pooled": "models.methods.pooled.model:Pooled",
    "recommended": "models.methods.recommended:Recommended",
}


# Short names for the papers' settings. Each stands for a spec, and takes further settings as a model does.
_FRACTIONAL = "limit=false:order_max=1:decimals=2:population=50:rounds=30"
_KEYWORDS = (
    "target=level:screen=paper:lags=1:max_signals=8:epsilon=0.003:folds=5:share=false"
    ":c_min=0.01:c_max=1000:gamma_min=0.001:gamma_max=100:population=20:rounds=50"
)
_INDICATORS = "target=level:screen=paper:min_correlation=0:lags=1"
_KERNELS = f"{_INDICATORS}:max_signals=17:share=false:c_max=100:gamma_min=0.001:gamma_max=1"
_NETWORK = f"{_INDICATORS}:max_signals=11:hidden=20:rate=0.1:epochs=1000:goal=0.0001:decay=0:tolerance=0"
_LSTM = "target=level:activation=relu"
PRESETS = {
    "paper-fgm": f"fgm:{_FRACTIONAL}",
    "paper-mkfgm": f"mkfgm:{_FRACTIONAL}:cut=rounded",
    "paper-wmgm": "wmgm:limit=false:signed=false:cut=rounded",
    **{f"{tuner}-svr": f"svr:{_KEYWORDS}:tuner={tuner}" for tuner in get_args(TunerName)},
    "paper-svr": f"svr:{_KERNELS}",
    "paper-nusvr": f"nusvr:{_KERNELS}",
    "paper-bp": f"bp:{_NETWORK}",
    "paper-bp-adaboost": f"bp-adaboost:{_NETWORK}:miss_points=2",
    "paper-lstm": f"lstm:{_LSTM}:epochs=100:units=32",
    "paper-pso-lstm": f"pso-lstm:{_LSTM}:units=128",
}


def build(specs: Sequence[str], settings: Mapping[str, object]) -> dict[str, Model]:
    """Models by label, from specs such as `svr` or `svr:tuner=pso`.

    The setting `window` goes to every chosen model that has it, and `svr.window` to that model alone.
    The more specific wins, and a spec wins over both. All three win over what a short name stands for.
    """
    kinds = {name: _kind(name) for name in (spec.partition(":")[0] for spec in specs)}
    for key in settings:
        _check_setting(key, kinds)
    return {spec: _configured(spec, kinds, settings) for spec in specs}


def _kind(name: str) -> type[Model]:
    if name not in MODELS | PRESETS:
        raise ModelError(f"There is no model {name!r}. {_choices(name, MODELS | PRESETS)}")
    kind: type[Model] = resolve_name(MODELS[_family(name)])
    return kind


def _family(name: str) -> str:
    return PRESETS.get(name, name).partition(":")[0]


def _check_setting(key: str, chosen: Mapping[str, type[Model]]) -> None:
    name, _, field = key.rpartition(".")
    kinds = {name: _kind(name)} if name else chosen
    fields = {field for kind in kinds.values() for field in kind.model_fields}
    if field not in fields:
        raise ModelError(f"There is no setting {field!r} for {', '.join(kinds)}. {_choices(field, fields)}")


def _configured(spec: str, kinds: Mapping[str, type[Model]], settings: Mapping[str, object]) -> Model:
    name = spec.partition(":")[0]
    given = {
        field: settings[key]
        for field in kinds[name].model_fields
        for key in (field, f"{_family(name)}.{field}", f"{name}.{field}")
        if key in settings
    }
    values = _settings_in(PRESETS.get(name, name)) | given | _settings_in(spec)
    try:
        model = kinds[name].model_validate(values)
    except ValidationError as error:
        problems = (
            f"{problem['loc'][0]}={problem['input']}: {problem['msg']}" if problem["loc"] else problem["msg"]
            for problem in error.errors()
        )
        raise ModelError(f"Bad setting for {name}: {'; '.join(problems)}.") from None
    model.check()
    return model


def _settings_in(spec: str) -> dict[str, object]:
    name, *pairs = spec.split(":")
    values: dict[str, object] = {}
    for pair in pairs:
        field, equals, value = pair.partition("=")
        if not equals:
            raise ModelError(f"{pair!r} in {spec!r} has no value. Write {name}:KEY=VALUE.")
        _check_setting(f"{name}.{field}", {})
        values[field] = value
    return values


def _choices(word: str, known: Collection[str]) -> str:
    if nearest := get_close_matches(word.lower(), list(known)):
        return f"Did you mean {' or '.join(nearest)}?"
    return f"Choose from {', '.join(sorted(known))}."
