# The steps of tests/run, and what each waits for. Make runs each once, and several side by side.
# A step's output comes when it ends, but for lines that start with `+`.

.PHONY: test component build wheel c-install python-install js-install rust c python js
.PHONY: lint clippy wasm-clippy rust-lint c-lint python-lint js-lint

# Cargo would take these for its own limit on jobs.
unexport MAKEFLAGS MFLAGS

# The tests, the command line and the C library share a profile and the features that
# linquant-tests asks for, and so one build of wasmtime. The wheel is built as it ships.
cargo_test = cargo test --locked --release --workspace --exclude linquant-python
cargo_clippy = cargo clippy --locked --release --all-targets
rust_release_checks = --include-ignored $(if $(LINQUANT_DATA),,--skip real_arrays)
# Tells a binding's script that its installs and the wheel are done.
set_up = LINQUANT_IS_SET_UP=1

# The longest come first.
test: build component python js rust c

build:
	+$(cargo_test) --no-run
component:
	codec/build-component --check
c-install python-install js-install: %-install:
	bindings/$*/test $(RELEASE) install
wheel: build python-install
	bindings/python/test $(RELEASE) setup

rust: wheel
	$(if $(RELEASE),LINQUANT_RELEASE=1) $(cargo_test) -- --quiet $(if $(RELEASE),$(rust_release_checks))
c python js: %: %-install wheel
	$(set_up) bindings/$@/test $(RELEASE)

lint: clippy rust-lint c-lint python-lint js-lint wasm-clippy

# In the tests' profile, so that build scripts and macros are compiled once for both.
clippy:
	+$(cargo_clippy) --workspace --exclude linquant-python -- -D warnings
	+PYO3_NO_PYTHON=1 PYO3_BUILD_EXTENSION_MODULE=1 \
		$(cargo_clippy) --package linquant-python -- -D warnings
wasm-clippy: component
	codec/build-component --clippy
rust-lint: python-install
	cargo fmt --all --check
	PATH="$${CARGO_TARGET_DIR:-$$PWD/target}/python/venv/bin:$$PATH" host/check-imports
c-lint python-lint js-lint: %-lint: %-install
	$(set_up) bindings/$*/test lint

# The two would only wait for each other's lock, and a warning should not wait for the build.
build: $(if $(filter lint,$(MAKECMDGOALS)),clippy)
