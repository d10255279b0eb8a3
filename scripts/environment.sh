# Sourced by ./run and ./test, which set $root. Keeps .venv in step with pyproject.toml and the locks.
# It only ever adds packages or moves them to the locked version, so extras that you installed stay.

venv="$root/.venv"
python="$venv/bin/python"

give_up() {
    echo "opendeep: $1" >&2
    exit 1
}

# A Python after 3.14 is the last choice, since some packages have no wheels for it.
make_venv() {
    for too_new in 15 99; do
        for candidate in ${PYTHON:-python3 python3.13 python3.12 python3.11 python3.14 python}; do
            if "$candidate" -c "import sys; sys.exit(not (3, 11) <= sys.version_info < (3, $too_new))" 2>/dev/null; then
                "$candidate" -m venv --clear "$venv" >&2 && return
                rm -f "$python"
                give_up "$candidate cannot make an environment. On Debian and Ubuntu, install python3-venv."
            fi
        done
    done
    give_up "Python 3.11 or later is needed. If it is not on PATH, set PYTHON to it."
}

# uv is many times faster. pip follows, because it knows the user's mirror and uv does not.
install() (
    cd "$root"
    lock=requirements.lock overrides=""
    case "$1" in *browser*) lock=requirements-browser.lock overrides="--overrides scripts/browser-overrides.txt" ;; esac
    { [ -x "$venv/bin/uv" ] || "$python" -m pip install --quiet --disable-pip-version-check -c $lock uv; } &&
        "$venv/bin/uv" pip install --quiet --system-certs ${PYTHONDONTWRITEBYTECODE:+--compile-bytecode} \
            --python "$python" -c $lock $overrides --editable "$1" ||
        "$python" -m pip install --quiet --disable-pip-version-check -c $lock --editable "$1"
)

# prepare [EXTRA...]
prepare() {
    [ -x "$python" ] || make_venv
    state="$(cat "$root/pyproject.toml" "$root"/requirements*.lock | cksum) $root"
    stale=""
    for part in core "$@"; do
        [ "$(cat "$venv/installed-$part" 2>/dev/null)" = "$state" ] || stale=yes
    done
    [ -n "$stale" ] || return 0
    # The other lock would move packages that the browser extra needs.
    case " $* " in *" browser "*) ;; *) [ ! -f "$venv/installed-browser" ] || set -- "$@" browser ;; esac

    echo "Installing opendeep${1:+ with $*} into $venv. This happens once." >&2
    install ".${1:+[$(echo "$*" | tr ' ' ',')]}" >&2 </dev/null || give_up "The installation failed: see above. Python 3.11 to 3.14 need no compiler."
    # Where Python may write no bytecode as it runs, each start would compile the package anew.
    [ -z "${PYTHONDONTWRITEBYTECODE:-}" ] || "$python" -m compileall -q "$root/opendeep" >&2 || true
    for part in core "$@"; do
        echo "$state" >"$venv/installed-$part"
    done
}
