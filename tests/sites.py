"""Small Slurm sites and logs, written for one test each."""

from support import ROOT, simulate

RECORDINGS = ROOT / "tests/recordings"
SITE_FILES = {"site.associations": "associations.cfg", "site.qos": "qos.txt", "site.reservations": "reservations.txt"}
USUAL = {"User": "ada", "Submit": 0, "ElapsedRaw": 600, "TimelimitRaw": 10, "NCPUS": 4, "NNodes": 1}


def site_settings(folder):
    return {name: folder / file for name, file in SITE_FILES.items() if (folder / file).exists()}


def write_jobs(file, jobs):
    """Each job is a dict of sacct's columns, where they differ from USUAL."""
    rows = [{"JobID": number, **USUAL, **job} for number, job in enumerate(jobs, 1)]
    columns = list(dict.fromkeys(name for row in rows for name in row))
    file.write_text("\n".join("|".join(str(row.get(name, "")) for name in columns)
                              for row in [dict(zip(columns, columns)), *rows]) + "\n")
    return file


def run_site(folder, conf, jobs, policy="slurm", files=None, **settings):
    """`files` gives the texts of site.* files. In a setting's name, the first underscore stands for the dot."""
    (folder / "slurm.conf").write_text(conf)
    settings = {name.replace("_", ".", 1): value for name, value in settings.items()}
    for name, text in (files or {}).items():
        settings[f"site.{name}"] = folder / name
        (folder / name).write_text(text)
    return simulate(write_jobs(folder / "jobs.sacct", jobs), folder / "out", "--platform", folder / "slurm.conf",
                    "--policy", policy, settings=settings)


def starts(result):
    """In the order of the jobs' ids."""
    return [start for _, start in sorted(result.starts.items())]
