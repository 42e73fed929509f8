# shellcheck shell=bash
# Sourced from the repository root: `. tools/environment.sh [R package ...]`.
# Puts on PATH an R that has RLCS's imports and the packages named. An R that is already there is
# used if it has them; otherwise micromamba builds one in .env/.

needed=(cli generics ggplot2 "$@")
home="${RLCS_ENV:-$PWD/.env}"
export PATH="$PATH:$HOME/.cargo/bin" LANG="${LANG:-C.UTF-8}"
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$home/target}"
export R_LIBS="$home/library${R_LIBS:+:$R_LIBS}"
mkdir -p "$home/library"

has_everything() {
  command -v Rscript >/dev/null && Rscript -e '
    wanted <- commandArgs(TRUE)
    ready <- getRversion() >= "4.2" && all(nzchar(vapply(wanted, function(p) system.file(package = p), "")))
    quit(status = !(ready && (!"rmarkdown" %in% wanted || rmarkdown::pandoc_available())))' "${needed[@]}"
}

if ! has_everything; then
  export PATH="$home/r/bin:$PATH"
  if ! has_everything; then
    if ! command -v micromamba >/dev/null; then
      echo "Install micromamba, or R 4.2 or later with these packages: ${needed[*]}" >&2
      exit 1
    fi
    verb=$([ -d "$home/r/conda-meta" ] && echo install || echo create)
    # shellcheck disable=SC2046
    micromamba "$verb" --yes --quiet --prefix "$home/r" --override-channels --channel conda-forge \
      r-base=4.5 pandoc qpdf $(printf 'r-%s ' "${needed[@]}" | tr '[:upper:]' '[:lower:]')
    # The shell may remember another R from the test above.
    hash -r
  fi
fi

install_package() {
  R CMD INSTALL --preclean --clean --library="$home/library" . >"$home/install.log" 2>&1 ||
    { cat "$home/install.log" >&2; return 1; }
}
