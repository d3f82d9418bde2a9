# make lint     clang-format, clang-tidy, shellcheck, ruff, mypy and the order of the folders [FILES=...]
# make format   rewrites C and Python in the project's layout [FILES=...]
FILES ?= $(wildcard $(shell git ls-files --cached --others --exclude-standard 2>/dev/null))
C_FILES = $(filter %.c %.h,$(FILES))
PYTHON_FILES = $(filter %.py,$(FILES))
TYPED_FILES = $(filter-out tests/%,$(PYTHON_FILES))
SHELL_FILES = $(shell grep -lE '^.!.*(/|env )(ba)?sh$$' $(filter-out %.c %.h %.py %.md,$(FILES)) /dev/null)

.PHONY: lint format
lint:
	$(if $(C_FILES),@clang-format --dry-run --Werror $(C_FILES))
	$(if $(SHELL_FILES),@shellcheck -x $(SHELL_FILES))
	$(if $(PYTHON_FILES),@ruff check -q --no-cache $(PYTHON_FILES) && ruff format --no-cache --check -q $(PYTHON_FILES))
	$(if $(TYPED_FILES),@/usr/bin/python3 -m mypy --strict --cache-dir=$(BUILD)/mypy $(TYPED_FILES))
	@scripts/check-layers.sh
	@printf '%s\n' $(filter %.c,$(FILES)) | xargs -r -P "$$(nproc)" -I{} scripts/tidy.sh {} $(HOST_FLAGS)

format:
	$(if $(C_FILES),@clang-format -i $(C_FILES))
	$(if $(PYTHON_FILES),@ruff format --no-cache -q $(PYTHON_FILES))
