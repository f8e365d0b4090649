# `sam build` runs this to make the layer: the shared code, its libraries and the workspace's configuration.

# Make's own functions for paths would split them at spaces.
ROOT := $(shell cd "$$(dirname "$(strip $(MAKEFILE_LIST))")/../.." && pwd)
TARGET := $(ARTIFACTS_DIR)/python
PINS := $(ROOT)/requirements/layer.txt
# Lambda's Python 3.13 has glibc 2.34. To run the build on this machine, name this machine's platform instead.
TABLEGATE_PLATFORM ?= aarch64-manylinux_2_34
TABLEGATE_CONFIG ?= $(shell test -e "$(ROOT)/tablegate.toml" && echo tablegate.toml || echo layers/core/tablegate/default.toml)
FOR_LAMBDA := --quiet --python-version 3.13 --python-platform $(TABLEGATE_PLATFORM) --only-binary :all:
RUN := uv run --quiet --isolated --no-project --python 3.13

define CHECK_CONFIG
import pathlib, sys
from tablegate.config_loading import load_config
from tablegate.errors import Refusal
try:
    load_config(pathlib.Path(sys.argv[1]))
except Refusal as refusal:
    sys.exit(f"{refusal.message} {refusal.remedy}")
endef
export CHECK_CONFIG

build-CoreLayer:
	@# A mistake in the configuration stops the build, rather than every deployed function.
	@cd "$(ROOT)" && PYTHONPATH=layers/core $(RUN) --with "$$(grep ^pydantic== "$(PINS)")" \
		python -B -c "$$CHECK_CONFIG" "$(TABLEGATE_CONFIG)"
	uv pip install $(FOR_LAMBDA) --python 3.13 --link-mode copy --no-deps --target "$(TARGET)" -r "$(PINS)"
	rm -rf "$(TARGET)/bin" "$(TARGET)/.lock"
	@# Lambda takes 250 MB in all, and half of pyarrow is for networks, tests and compilers.
	cd "$(TARGET)/pyarrow" && rm -rf include includes src tests *flight* *_s3* *_gcs* *_azure* *_tests* *.pxi *.pyx *.pxd \
		libarrow_python*.so libarrow_python*.so.*.0.0
	@# An unused copy for Python 2, which can't be compiled.
	rm "$(TARGET)/olefile/olefile2.py"
	tar -c --exclude __pycache__ tablegate | tar -x -C "$(TARGET)"
	cd "$(ROOT)" && cp "$(TABLEGATE_CONFIG)" "$(TARGET)/tablegate/default.toml"
	@# Lambda's disk is read-only and a zip file loses exact times, so the bytecode is made now and never checked.
	$(RUN) python -m compileall -f -q -j 0 --invalidation-mode unchecked-hash -s "$(TARGET)" -p /opt/python "$(TARGET)"

pins:
	uv pip compile $(FOR_LAMBDA) --no-annotate --custom-compile-command "make -f layers/core/Makefile pins" \
		"$(ROOT)/requirements/functions.txt" -o "$(PINS)"
