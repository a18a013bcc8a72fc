"""Takes a video through the video writer, without a detector."""

from framehawk import Project
from framehawk.outputs import open_writer
from framehawk.outputs.base import Context
from framehawk.sources import open_source
from scenes import result_of


def copy(original, path, start=0, **options):
    project = Project.of(**options)
    with open_source(original) as source, open_writer(path, Context(project, source)) as writer:
        for frame in source.frames(start):
            writer.write(result_of([], frame=frame))
    return path
