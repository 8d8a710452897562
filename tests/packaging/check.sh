#!/usr/bin/env bash
# Install the last commit as a user would, with no extras, and run the quickstart from elsewhere.
# It downloads the dependencies, so it is not among the default tests.
#
# Run as root, it uses the user nobody for the read-only install, who must be able to run python3.
set -euo pipefail
unset PYTHONPATH NUMBA_CACHE_DIR XDG_CACHE_HOME
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1

work=$(mktemp -d)
trap 'chmod -R u+w "$work"; rm -rf "$work"' EXIT
chmod 755 "$work"
cd "$(dirname "$0")/../.."
python3 -m venv "$work/venv"
python=$work/venv/bin/python
git clone -q . "$work/clone"
"$python" -m pip install "git+file://$work/clone"
cd "$work"
cp clone/docs/examples/quickstart.py .

as_a_user() { # root may write anywhere
    if [ "$(id -u)" = 0 ]; then runuser -u nobody -- "$@"; else "$@"; fi
}

# The read-only runs come first, while no compiled kernel is cached in the install.
chmod -R a+rX,a-w venv
mkdir -m 777 home
mkdir -m 555 locked
for home in home locked; do as_a_user env HOME="$work/$home" "$python" quickstart.py >$home.txt; done
chmod -R u+w venv
"$python" quickstart.py >expected.txt
[ -s expected.txt ]
diff --from-file expected.txt home.txt locked.txt
echo "ok: the quickstart, also from a read-only install, and with no writable home"

needs() { # EXTRA CODE
    message=$("$python" -c "import treealg as ta; data = ta.datasets.tax(); $2" 2>&1 || true)
    grep -qF "pip install \".[$1]\"" <<<"$message" || { echo "$2: $message"; exit 1; }
}

needs sklearn "import treealg.sklearn"
needs sklearn "ta.cross_validate(data, ta.grow, folds=2, metrics=['roc_auc'])"
needs plot "import treealg.plot"
needs laws "import treealg.laws"
needs laws "import treealg.strategies"
needs scipy "ta.ctree(data, min_samples_split=2, min_samples_leaf=1)"
needs scipy "ta.compare(ta.cross_validate(data, {'a': ta.grow, 'b': ta.c45}, folds=2))"
echo "ok: each missing extra names its install command"
