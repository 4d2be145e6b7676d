"""What jobs import of this part of the runtime."""

from ..errors import Abort, Halt, JobError, NotConverted
from ..files.folders import delete_file, file_exists, file_property, list_files, same_files, touch_file
from ..job import Definition, Job, placeholder, task
from ..notebook import run_in_notebook
from ..parameters import Environments, Parameter, Parameters, Secret
from ..platform import Platform, normal_path
from ..workflow import Workflow

__all__ = [
    "Abort",
    "Definition",
    "Environments",
    "Halt",
    "Job",
    "JobError",
    "NotConverted",
    "Parameter",
    "Parameters",
    "Platform",
    "Secret",
    "Workflow",
    "delete_file",
    "file_exists",
    "file_property",
    "list_files",
    "normal_path",
    "placeholder",
    "run_in_notebook",
    "same_files",
    "task",
    "touch_file",
]
