"""`egret fetch`: logs of the Parallel Workloads Archive, kept in a cache."""

import difflib
import errno
import gzip
import http.client
import itertools
import os
import re
import shutil
import sys
import tempfile
import urllib.request
import zlib
from pathlib import Path

from egret.command import exit_status
from egret.results import EgretError

ARCHIVE = "https://www.cs.huji.ac.il/labs/parallel/workload"
CITATION = ('D. G. Feitelson, D. Tsafrir and D. Krakov, "Experience with using the Parallel Workloads Archive", '
            "JPDC 74(10), 2014")

# The cleaned version, where there is one.
LOGS = {
    "anl-intrepid": "l_anl_int/ANL-Intrepid-2009-1",
    "cea-curie": "l_cea_curie/CEA-Curie-2011-2.1-cln",
    "ciemat-euler": "l_ciemat_euler/CIEMAT-Euler-2008-1",
    "ctc-sp2": "l_ctc_sp2/CTC-SP2-1996-3.1-cln",
    "hpc2n": "l_hpc2n/HPC2N-2002-2.2-cln",
    "kit-fh2": "l_kit_fh2/KIT-FH2-2016-1",
    "kth-sp2": "l_kth_sp2/KTH-SP2-1996-2.1-cln",
    "lanl-cm5": "l_lanl_cm5/LANL-CM5-1994-4.1-cln",
    "llnl-atlas": "l_llnl_atlas/LLNL-Atlas-2006-2.1-cln",
    "llnl-thunder": "l_llnl_thunder/LLNL-Thunder-2007-1.1-cln",
    "metacentrum-2009": "l_metacentrum/METACENTRUM-2009-2",
    "metacentrum-2013": "l_metacentrum2/METACENTRUM-2013-3",
    "nasa-ipsc": "l_nasa_ipsc/NASA-iPSC-1993-3.1-cln",
    "pik-iplex": "l_pik_iplex/PIK-IPLEX-2009-1",
    "ricc": "l_ricc/RICC-2010-2",
    "sandia-ross": "l_sandia_ross/Sandia-Ross-2001-1.1-cln",
    "sdsc-blue": "l_sdsc_blue/SDSC-BLUE-2000-4.2-cln",
    "sdsc-datastar": "l_sdsc_ds/SDSC-DS-2004-2.1-cln",
    "sdsc-paragon-1995": "l_sdsc_par/SDSC-Par-1995-3.1-cln",
    "sdsc-paragon-1996": "l_sdsc_par/SDSC-Par-1996-3.1-cln",
    "sdsc-sp2": "l_sdsc_sp2/SDSC-SP2-1998-4.2-cln",
    "sharcnet": "l_sharcnet/SHARCNET-2005-2",
    "unilu-gaia": "l_unilu_gaia/UniLu-Gaia-2014-2",
}

_DAMAGED = (gzip.BadGzipFile, EOFError, zlib.error)


def fetch(name: str, cache: Path, mirror: str) -> Path:
    """The cached log of that name, which is downloaded first if it is not there. NAME.swf.gz leads to it too."""
    by_name = cache / f"{name.lower()}.swf.gz"
    if by_name.exists():
        return cache / (by_name.readlink() if by_name.is_symlink() else by_name.name)
    if name.lower() not in LOGS:
        nearest = difflib.get_close_matches(name.lower(), LOGS, n=1, cutoff=0)[0]
        raise EgretError(f"unknown log {name!r}; did you mean {nearest!r}? ('egret fetch' lists them; "
                         f"save any other as {by_name})")
    remote = LOGS[name.lower()] + ".swf.gz"
    file = cache / Path(remote).name
    if file.is_symlink() and not file.exists():
        raise EgretError(f"{file}: it is a broken link; mend it, or remove it to download the log")
    if not file.exists():
        url = f"{mirror.rstrip('/')}/{remote}"
        try:
            _download(url, file)
        except (*_DAMAGED, OSError, ValueError, http.client.HTTPException) as error:
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise OSError(error.errno, error.strerror, str(file)) from error
            cause = "what came is not a whole gzip file" if isinstance(error, _DAMAGED) else error
            cure = f"try again, or save it from a browser as {file}"
            raise EgretError(f"cannot download {url} ({cause}); {cure}") from error
    if not by_name.is_symlink() and os.access(cache, os.W_OK):
        by_name.symlink_to(file.name)
    return file


def _download(url: str, file: Path) -> None:
    """The file appears only once it is whole."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        partial = Path(folder) / file.name
        with urllib.request.urlopen(url, timeout=60) as response, partial.open("wb") as copy:
            shutil.copyfileobj(response, copy)
        with gzip.open(partial) as log:
            if log.seek(0, os.SEEK_END) == 0:
                raise EOFError
        partial.replace(file)


def acknowledgement(file: Path) -> list[str]:
    """Whom the log's header asks its users to thank, and its terms of use, with their continuation lines."""
    try:
        with gzip.open(file, "rt", encoding="utf-8", errors="replace") as log:
            header = list(itertools.takewhile(lambda line: line.startswith(";") or line.isspace(), log))
    except _DAMAGED as error:
        raise EgretError(f"{file} is damaged; delete it and fetch it again") from error
    lines = []
    wanted = False
    for line in header:
        if key := re.match(r"; ?(\w+):", line):
            wanted = key[1] in ("Computer", "Installation", "Acknowledge", "Copyright")
        if wanted and line.strip("; \n"):
            lines.append("".join(filter(str.isprintable, line[1:].expandtabs())))
    return lines


def main(name: str, cache: str, mirror: str) -> None:
    """Only the path goes to standard output, so that a shell can pass it on. Without a name, it lists the logs."""
    if not name:
        for known, remote in LOGS.items():
            print(f"{known:<20}{Path(remote).name}")
        return
    file = fetch(name, Path(cache), mirror or ARCHIVE)
    print("If you use this log, acknowledge its source:", *acknowledgement(file), f"and cite {CITATION}.",
          sep="\n", file=sys.stderr)
    print(file)


if __name__ == "__main__":
    sys.exit(exit_status(lambda: main(*sys.argv[1:])))
