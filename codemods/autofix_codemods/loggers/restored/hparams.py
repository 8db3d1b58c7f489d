"""TensorFlow 1's class of settings."""

import json
import re


class HParams:
    """Holds named settings, as `tf.contrib.training.HParams` did."""

    def __init__(self, **settings):
        self._names = []
        for name, value in settings.items():
            self.add_hparam(name, value)

    def __contains__(self, name):
        return name in self._names

    def __repr__(self):
        return f"HParams({sorted(self.values().items())})"

    def add_hparam(self, name, value):
        if getattr(self, name, None) is not None:
            raise ValueError(f"the setting {name} exists already")
        self._names.append(name)
        setattr(self, name, value)

    def del_hparam(self, name):
        if name in self._names:
            self._names.remove(name)
            delattr(self, name)

    def set_hparam(self, name, value):
        is_float = isinstance(self.values()[name], float) and type(value) is int
        setattr(self, name, float(value) if is_float else value)

    def get(self, key, default=None):
        return self.values().get(key, default)

    def values(self):
        return {name: getattr(self, name) for name in self._names}

    def override_from_dict(self, values_dict):
        for name, value in values_dict.items():
            self.set_hparam(name, value)
        return self

    def parse_json(self, values_json):
        return self.override_from_dict(json.loads(values_json))

    def to_json(self, **options):
        return json.dumps(self.values(), **options)

    def parse(self, values):
        """Reads `a=1,b=[2,3]`. Each value gets the type of the one that it replaces."""
        clause = r"\s*(\w+)\s*=\s*(\[[^\]]*\]|[^,\[]*)(?:,|$)"
        if re.sub(clause, "", values).strip():
            raise ValueError(f"cannot read the settings {values!r}")
        for name, text in re.findall(clause, values):
            if name not in self._names:
                raise ValueError(f"there is no setting {name}")
            old = getattr(self, name)
            is_list = isinstance(old, (list, tuple))
            if is_list != text.startswith("["):
                raise ValueError(f"{text} does not fit the setting {name}")
            kind = type(old[0] if is_list else old)
            items = re.findall(r"[^ ,]+", text[1:-1]) if is_list else [text]
            if kind is bool:
                flags = {"true": 1, "True": 1, "false": 0, "False": 0}
                items = [int(flags.get(item, item)) for item in items]
            new = [kind(item) for item in items]
            setattr(self, name, new if is_list else new[0])
        return self
