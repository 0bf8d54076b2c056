"""Doing one job. numba takes longer to load than a clip's opening takes to decode, so the two overlap."""

import time
from concurrent.futures import Executor, Future
from contextlib import closing

from sbsdb_cli.core.frames import Frame
from sbsdb_cli.core.names import counted
from sbsdb_cli.core.settings import DiffusionSettings
from sbsdb_cli.core.threads import workers
from sbsdb_cli.jobs.job import Job, Observer, Summary
from sbsdb_cli.jobs.provenance import Provenance
from sbsdb_cli.methods.sampling import opening
from sbsdb_cli.read import Source, open_source
from sbsdb_cli.write.paths import CLIPS


def _head_start(job: Job, source: Source, reader: Executor) -> Future[list[Frame]] | None:
    method = job.settings.method
    is_pointless = job.task == "background" or job.threads == 1 or source.info.is_live
    if is_pointless or not isinstance(method, DiffusionSettings):
        return None
    return reader.submit(lambda: list(source.sample(opening(method))))


def perform(job: Job, observer: Observer | None = None) -> Summary:
    """Raises SbsdbError if the job fails. Doing a job again, even while it still runs, does no harm."""
    began, observer = time.perf_counter(), observer or Observer()
    provenance = Provenance(job)
    if job.resume and provenance.is_done():
        return Summary("skipped", outputs=[name for kind, name in job.outputs.items() if kind != CLIPS])
    files = provenance.input_files
    source = open_source(job.input.name, job.settings.reading, files, job.threads, observer.stop)
    with closing(source), workers("read") as reader:
        samples = _head_start(job, source, reader)
        from sbsdb_cli.core.compiling import announced
        from sbsdb_cli.jobs.tasks import Tasks

        tasks = Tasks(job, source, provenance, observer, samples)
        del samples  # large, and needed only for the first frame
        with announced(observer.on_message):
            getattr(tasks, job.task)()
    info, analysis = source.info, tasks.analysis
    height, width = info.first.luma.shape
    notes = [f"no frame rate given, so {info.rate} fps assumed"] if info.rate_assumed else []
    warnings = source.warnings + tasks.warnings + ([str(analysis.damage)] if analysis.damage else [])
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
        objects=tasks.object_count,
        events=tasks.event_count,
    )
