"""Set `profile` in params.yaml, for `make run PROFILE=...`. The rest of the file stays as it is."""

import re
import sys

from parasure.common.errors import short_errors
from parasure.common.files import replacing
from parasure.common.params import PARAMS_FILE, chosen_profile, read_params

with short_errors():
    profile = chosen_profile({**read_params(), "profile": sys.argv[1]})
    text = PARAMS_FILE.read_text(encoding="utf-8")
    with replacing(PARAMS_FILE) as aside:
        aside.write_text(re.sub(r"(?m)^profile:.*$", f"profile: {profile}", text), encoding="utf-8")
