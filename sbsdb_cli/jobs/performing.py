"""Doing one job. The method loads while the clip's opening is decoded."""

import time
from contextlib import closing, nullcontext

from sbsdb_cli.compiled.kernels import compiling_together
from sbsdb_cli.filenames.names import counted
from sbsdb_cli.jobs.job import Job, Observer, Summary
from sbsdb_cli.jobs.provenance import Provenance
from sbsdb_cli.pipeline import Analysis
from sbsdb_cli.read import open_joined, open_source
from sbsdb_cli.write.kinds import CLIPS


def perform(job: Job, observer: Observer | None = None) -> Summary:
    """Raises SbsdbError if the job fails. Doing a job again, even while it still runs, does no harm."""
    began, observer = time.perf_counter(), observer or Observer()
    provenance = Provenance(job)
    if job.resume and provenance.is_done():
        return Summary("skipped", outputs=[name for kind, name in job.outputs.items() if kind != CLIPS])
    files = provenance.input_files
    if job.input.parts:
        source = open_joined(job.input.parts, job.settings, files, job.threads)
    else:
        source = open_source(
            job.input.name, job.settings, files, job.threads, observer.stop, observer.on_warning
        )
    with closing(source):
        analysis = Analysis(source, job.settings, job.threads, observer.on_frame)
        with nullcontext() if job.task == "background" else analysis.head_start():
            from sbsdb_cli.compiled.cache import get_ready
            from sbsdb_cli.jobs.tasks import Tasks

            get_ready()
            tasks = Tasks(job, analysis, provenance, observer)
            uses = "default" if job.settings.method == "diffusion" else "published", job.task
            with compiling_together(uses, analysis.threads, observer.on_message):
                getattr(tasks, job.task)()
    info = source.info
    height, width = info.first.luma.shape
    notes = [f"no frame rate given, so {info.rate} fps assumed"] if info.rate_assumed else []
    warnings = (
        source.warnings
        + analysis.warnings
        + tasks.warnings
        + ([str(analysis.damage)] if analysis.damage else [])
    )
    if count := job.input.unread_videos:
        warnings.append(f"{source.name}: read as pictures; name its {counted(count, 'video')} to read those")
    return Summary(
        "done",
        analysis.count,
        width,
        height,
        time.perf_counter() - began,
        tasks.written,
        [*notes, *source.notes, *analysis.notes, *tasks.notes],
        warnings,
        fps=float(info.rate),
        **tasks.counts,
    )
