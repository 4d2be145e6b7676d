"""What jobs import of this part of the runtime."""

from ..errors import Abort, Halt, JobError, NotConverted
from ..files.folders import delete_file, file_exists, file_property, list_files, same_files, touch_file
from ..job import Definition, Job, placeholder, task
from ..notebook import run_in_notebook
from ..parameters import Environments, Parameter, Parameters, Secret
from ..platform import Platform, normal_path
from ..workflow import Workflow
from .mail import send_mail
from .programs import run_program, run_script
from .texts import load_variables, read_statements
from .transfers import (
    is_empty_folder,
    make_folder,
    measure_files,
    remove_files,
    transfer_files,
    unzip_files,
    write_file,
    zip_files,
)
from .web import download, http_request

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
    "download",
    "file_exists",
    "file_property",
    "http_request",
    "is_empty_folder",
    "list_files",
    "load_variables",
    "make_folder",
    "measure_files",
    "normal_path",
    "placeholder",
    "read_statements",
    "remove_files",
    "run_in_notebook",
    "run_program",
    "run_script",
    "same_files",
    "send_mail",
    "task",
    "touch_file",
    "transfer_files",
    "unzip_files",
    "write_file",
    "zip_files",
]
