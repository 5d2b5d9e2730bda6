"""Set `profile` in params.yaml, for `make run PROFILE=...`."""

import sys

from parasure.common.errors import short_errors
from parasure.common.workspace import set_profile

with short_errors():
    set_profile(sys.argv[1])
