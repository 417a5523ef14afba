"""The models by name, imported only when asked for."""

from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from pkgutil import resolve_name

from pydantic import ValidationError

from models.model import Model, ModelError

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


def build(specs: Sequence[str], settings: Mapping[str, object]) -> dict[str, Model]:
    """Models by label, from specs such as `svr` or `svr:tuner=pso`.

    The setting `window` goes to every chosen model that has it, and `svr.window` to that model alone.
    The more specific wins, and a spec wins over both.
    """
    kinds = {name: _kind(name) for name in (spec.partition(":")[0] for spec in specs)}
    for key in settings:
        _check_setting(key, kinds)
    return {spec: _configured(spec, kinds, settings) for spec in specs}


def _kind(name: str) -> type[Model]:
    if name not in MODELS:
        raise ModelError(f"There is no model {name!r}. {_choices(name, MODELS)}")
    kind: type[Model] = resolve_name(MODELS[name])
    return kind


def _check_setting(key: str, chosen: Mapping[str, type[Model]]) -> None:
    name, _, field = key.rpartition(".")
    kinds = {name: _kind(name)} if name else chosen
    fields = {field for kind in kinds.values() for field in kind.model_fields}
    if field not in fields:
        raise ModelError(f"There is no setting {field!r} for {', '.join(kinds)}. {_choices(field, fields)}")


def _configured(spec: str, kinds: Mapping[str, type[Model]], settings: Mapping[str, object]) -> Model:
    name, *pairs = spec.split(":")
    fields = kinds[name].model_fields
    values = {
        field: settings[key] for field in fields for key in (field, f"{name}.{field}") if key in settings
    }
    for pair in pairs:
        field, equals, value = pair.partition("=")
        if not equals:
            raise ModelError(f"{pair!r} in {spec!r} has no value. Write {name}:KEY=VALUE.")
        _check_setting(f"{name}.{field}", kinds)
        values[field] = value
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


def _choices(word: str, known: Collection[str]) -> str:
    if nearest := get_close_matches(word.lower(), list(known)):
        return f"Did you mean {' or '.join(nearest)}?"
    return f"Choose from {', '.join(sorted(known))}."
