"""Choosing the profile in `params.yaml`. The rest of the file stays as it is."""

import re

from parasure.common.files import replacing
from parasure.common.params import PARAMS_FILE, chosen_profile, read_params


def set_profile(name: str) -> None:
    profile = chosen_profile({**read_params(), "profile": name})
    text = PARAMS_FILE.read_text(encoding="utf-8")
    with replacing(PARAMS_FILE) as aside:
        aside.write_text(re.sub(r"(?m)^profile:.*$", f"profile: {profile}", text), encoding="utf-8")
