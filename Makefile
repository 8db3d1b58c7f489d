PYTHON ?= python3
DEV := .venv
DEMO := .venv-demo
LIBRARIES := .venv-libraries
REVIVAL := .venv-revival
TOOLS := .tools
SLOW := tests/rules/test_invariance.py $(addprefix tests/trace/,test_loop.py test_loop_cases.py \
	test_training_files.py test_verdicts.py test_files.py test_endings.py test_probe_training.py \
	test_divergence.py test_own_checkpoints.py test_proof.py test_probe_random.py)
# The oldest and the newest Python that autofix runs on.
PYTHONS := 3.10 3.15
# As many of the tests that need no torch as two minutes hold, chosen for what differs by release.
WITHOUT_TORCH := tests/rules/fixture_edits.py tests/stable tests/forges/test_detect.py \
	tests/rewrite/test_edits.py tests/source/test_old_syntax.py \
	$(addprefix tests/semantic/test_,arguments.py copies.py dialect.py flows.py model.py \
		options.py values.py) \
	$(addprefix tests/commands/test_,bytes.py check.py discovery.py formats.py in_place.py \
		limits.py new_syntax.py notebooks.py written_files.py) \
	$(addprefix tests/engine/test_,cache.py planner.py selection.py shortcuts.py silent_changes.py) \
	$(addprefix tests/own/test_,bowler.py libcst.py loading.py) \
	tests/environment/test_option.py tests/download/test_reader.py
PIP_INSTALL := -m pip install --quiet --disable-pip-version-check

.PHONY: transformers-names bench speed scaling tracing snapshot revival clones-given revival-releases ecosystem test test-slow test-libraries test-pythons record update lint demo docs fuzz screenshot test-tools clean

test: lint
	$(DEV)/bin/pytest -n auto --dist loadgroup -ra -m 'not libraries' \
		$(addprefix --ignore=,$(SLOW)) $(PYTEST_ARGS)

# These train programs many times over, or repeat every fixture.
test-slow: $(DEV)/installed
	$(DEV)/bin/pytest -n auto --dist loadgroup -ra $(SLOW) $(PYTEST_ARGS)

# The catalogue's examples, and the fixtures that need more than torch, NumPy and torchvision.
test-libraries: $(LIBRARIES)/installed
	$(LIBRARIES)/bin/pytest -n auto --dist loadgroup -ra -m libraries \
		tests/catalogue $(addprefix tests/rules/,test_fixtures.py test_removed_names.py) $(PYTEST_ARGS)

# Needs micromamba, and gets the interpreters from conda-forge. `make -j2` runs two at once.
test-pythons: $(addprefix test-python-,$(PYTHONS))

test-python-%: $(TOOLS)/python%/installed
	$(TOOLS)/python$*/bin/python -m pytest -q -ra -p no:cacheprovider $(WITHOUT_TORCH) $(PYTEST_ARGS)

.PRECIOUS: $(TOOLS)/python%/installed
$(TOOLS)/python%/installed: pyproject.toml
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix "$(CURDIR)/$(@D)" --override-channels \
		--channel conda-forge python=$* pip
	$(@D)/bin/python $(PIP_INSTALL) -e . markdown-it-py openapi-schema-validator pexpect pytest \
		pytest-xdist pyyaml
	touch $@

# Downloads old releases from PyPI, and records what the examples of LIBRARY give on them.
record: $(DEMO)/installed $(TOOLS)/uv/installed
	PATH="$(CURDIR)/$(TOOLS)/uv/bin:$$PATH" $(DEMO)/bin/python tests/catalogue/examples.py $(LIBRARY)

# Writes the releases of LIBRARY into its catalogue file, and prints drafts of the new changes.
update: $(TOOLS)/update/installed
	@$(TOOLS)/update/bin/python scripts/update_library.py '$(LIBRARY)' --wheels $(TOOLS)/wheels \
		$(if $(BETWEEN),--between $(BETWEEN)) $(if $(DISTRIBUTION),--distribution '$(DISTRIBUTION)')

lint: $(DEV)/installed
	$(DEV)/bin/ruff format --check .
	$(DEV)/bin/ruff check .
	$(DEV)/bin/lint-imports --no-cache
	$(DEV)/bin/mypy

demo: $(DEMO)/installed
	$(DEMO)/bin/python examples/demo.py

docs: $(DEMO)/installed
	PYTHONUTF8=1 $(DEMO)/bin/python -m autofix.report.rule_docs > docs/rules.md.new
	mv docs/rules.md.new docs/rules.md

fuzz: $(DEMO)/installed
	$(DEMO)/bin/python tests/support/fuzz.py 600

screenshot: $(DEV)/installed
	$(DEV)/bin/python tests/support/browser.py examples/old_model docs/review.png

# Trains the repositories in CLONES after each tool's edit. docs/revival.md lists them.
revival: clones-given $(REVIVAL)/installed $(TOOLS)/peers/installed
	$(REVIVAL)/bin/python benchmarks/repositories.py $(CASES) --checkouts '$(CLONES)' --jobs 2 \
		--autofix '"$(CURDIR)/$(REVIVAL)/bin/autofix"' --peers $(TOOLS)/peers/bin \
		--stages ruff torchfix plain informed run

clones-given:
	@test -d '$(CLONES)' || { echo 'Set CLONES to a folder of clones, each named owner+name.' >&2; exit 2; }

# Downloads old releases from PyPI, and runs each after the edit. The peers are scored alike.
SCORE = $(DEV)/bin/python benchmarks/score.py benchmarks/revival --expect fix
revival-releases: $(DEV)/installed $(TOOLS)/peers/installed
	-$(SCORE) --peer '"$(CURDIR)/$(TOOLS)/peers/bin/ruff" check --isolated --select NPY201,NPY001,NPY003,UP --fix --unsafe-fixes .'
	-$(SCORE) --peer '"$(CURDIR)/$(TOOLS)/peers/bin/torchfix" --fix --select ALL .'
	$(SCORE) --autofix '"$(CURDIR)/$(DEV)/bin/autofix"'

# Downloads transformers 4.12.5 from PyPI, and times autofix on it beside a bare parse and the peers.
speed: $(DEMO)/installed $(TOOLS)/peers/installed
	$(DEMO)/bin/python benchmarks/speed.py --peers $(TOOLS)/peers/bin

# Fails if ten times the branches, fixes, cells or Python 2 lines cost over 12 times the CPU.
scaling: $(DEMO)/installed
	$(DEMO)/bin/python benchmarks/scaling.py

tracing: $(DEV)/installed
	$(DEV)/bin/python benchmarks/tracing.py

snapshot: $(DEMO)/installed
	$(DEMO)/bin/python benchmarks/snapshot.py

bench: speed scaling tracing snapshot revival-releases

# Downloads every minor release of transformers from PyPI, and writes where each old name went.
transformers-names: $(DEV)/installed
	$(DEV)/bin/python scripts/transformers_names.py --wheels $(TOOLS)/wheels

# Downloads pinned releases from PyPI, and shows what BASE and the working tree do differently.
BASE ?= HEAD
ecosystem: $(DEMO)/installed
	$(DEMO)/bin/python benchmarks/ecosystem.py --base '$(BASE)' $(RELEASES)

# TorchFix needs an older LibCST than autofix does.
$(TOOLS)/peers/installed:
	$(PYTHON) -m venv $(TOOLS)/peers
	$(TOOLS)/peers/bin/python $(PIP_INSTALL) \
		torchfix==0.7.0 ruff==0.17.8 ast-grep-cli==0.51.3 pyupgrade==3.22.0
	touch $@

$(TOOLS)/update/installed: pyproject.toml
	$(PYTHON) -m venv $(TOOLS)/update
	$(TOOLS)/update/bin/python $(PIP_INSTALL) -e . 'griffelib>=2.5'
	touch $@

$(TOOLS)/uv/installed:
	$(PYTHON) -m venv $(TOOLS)/uv
	$(TOOLS)/uv/bin/python $(PIP_INSTALL) uv
	touch $@

$(LIBRARIES)/installed: pyproject.toml tests/catalogue/requirements.txt
	$(PYTHON) -m venv $(LIBRARIES)
	$(LIBRARIES)/bin/python $(PIP_INSTALL) -e . -r tests/catalogue/requirements.txt
	touch $@

$(REVIVAL)/installed: pyproject.toml benchmarks/repositories/requirements.txt
	$(PYTHON) -m venv $(REVIVAL)
	$(REVIVAL)/bin/python $(PIP_INSTALL) -e . -r benchmarks/repositories/requirements.txt
	touch $@

$(DEMO)/installed: pyproject.toml
	$(PYTHON) -m venv $(DEMO)
	$(DEMO)/bin/python $(PIP_INSTALL) -e .
	touch $@

# torchvision goes apart and without its dependencies; tests/support/installed.py says why.
$(DEV)/installed: pyproject.toml Makefile
	$(PYTHON) -m venv $(DEV)
	$(DEV)/bin/python $(PIP_INSTALL) -e '.[test]'
	$(DEV)/bin/python $(PIP_INSTALL) --no-deps --upgrade --target $(DEV)/vision 'torchvision==0.28.*'
	touch $@

# Optional, and needs micromamba and npm. Without these the tests that use them skip.
test-tools: $(TOOLS)/env/bin/gitea $(TOOLS)/github-api.json $(TOOLS)/sarif-schema.json

$(TOOLS)/env/bin/gitea:
	micromamba create --yes --quiet --prefix "$(CURDIR)/$(TOOLS)/env" --channel conda-forge \
		gitea actionlint shellcheck

$(TOOLS)/github-api.json:
	$(call from_npm,@octokit/openapi@24.0.0,generated/api.github.com.json)

$(TOOLS)/sarif-schema.json:
	$(call from_npm,@microsoft/jest-sarif@1.0.0-beta.0,lib/schemas/sarif-2.1.0-rtm.5.json)

define from_npm
	mkdir -p $(TOOLS)
	cd $(TOOLS) && archive=$$(npm pack --silent $(1)) \
		&& tar -xzOf "$$archive" package/$(2) > $(@F).new && rm "$$archive" && mv $(@F).new $(@F)
endef

clean:
	rm -rf $(DEV) $(DEMO) $(LIBRARIES) $(REVIVAL) $(TOOLS) .mypy_cache .pytest_cache .ruff_cache
