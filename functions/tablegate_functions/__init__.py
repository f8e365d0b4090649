"""Lambda entry points: the router, one function a tool, the pages and OAuth."""

import gc
import os

# From a function's first import. `starting.loading_for_good` turns it on again once the function is built.
if "AWS_LAMBDA_INITIALIZATION_TYPE" in os.environ:
    gc.disable()
