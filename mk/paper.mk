# make paper    runs the study on this machine, then makes its tables
#               [SIZE=full|quick] [RUNTIME=...] [IMPORT=FOLDER] [ARGS=flags for escprobe bench]
# make tables   writes the tables and figures again, from the database alone
# Both take [DB=FILE] [TABLES=FOLDER]
SIZE ?= full
TABLES ?= results/paper
IMPORT ?= $(wildcard ../shared/paper-traces)
# The study has a database of its own, so that other campaigns stay out of its tables.
PAPER_DB = $(if $(filter file,$(origin DB)),results/paper.db,$(DB))

.PHONY: paper tables
paper:
	$(if $(filter full quick,$(SIZE)),,$(error SIZE is full or quick, not "$(SIZE)"))
	@$(DEPS) build runtimes $(if $(RUNTIME),,engines microvm)
	@$(if $(findstring microvm,$(or $(RUNTIME),microvm)),$(SUBMAKE) -s guest-kernel || echo "microvm has no kernel" >&2)
	@$(SUBMAKE) -s all
	@RUNTIME='$(RUNTIME)' IMPORT='$(IMPORT)' scripts/paper.sh $(ESCPROBE) '$(PAPER_DB)' '$(TABLES)' $(SIZE) $(ARGS)

tables:
	@$(DEPS) build
	@$(SUBMAKE) -s all
	@scripts/tables.sh $(ESCPROBE) '$(PAPER_DB)' '$(TABLES)'
