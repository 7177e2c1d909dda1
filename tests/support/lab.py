"""A real kernel in a workspace's notebooks/, driven as a person drives JupyterLab."""

import os
from typing import NamedTuple

import nbformat
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager

from support.sitting import PATIENCE_S
from support.studies import ROOT


class Shown(NamedTuple):
    text: str
    errors: list[str]  # each one's traceback


def cells(number, **parameters):
    (path,) = ROOT.glob(f"notebooks/{number}*.ipynb")
    code = [cell.source for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
    return [code[0] + "".join(f"\n{name} = {str(value)!r}" for name, value in parameters.items()), *code[1:]]


class Lab:
    def __init__(self, folder):
        self.manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        self.manager.start_kernel(cwd=str(folder), env=os.environ | {"IPYTHONDIR": str(folder / ".ipython")})
        self.client = self.manager.blocking_client()
        self.client.start_channels()
        self.client.wait_for_ready(PATIENCE_S)

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def start(self, code):
        self._request = self.client.execute(code, stop_on_error=False)

    def watch(self, until=None):
        """What the running cell shows, until it ends or shows this text."""
        text, errors = "", []
        while not (until and until in text):
            message = self.client.get_iopub_msg(timeout=PATIENCE_S)
            content = message["content"]
            if message["parent_header"].get("msg_id") != self._request:
                continue
            if content.get("execution_state") == "idle":
                break
            data = content.get("data", {})
            text += content.get("text", "") + data.get("text/html", data.get("text/plain", ""))
            errors += ["\n".join(content["traceback"])] if "traceback" in content else []
        return Shown(text, errors)

    def execute(self, *code):
        """Every cell, also after one that fails, as Shift+Enter does."""
        shown = [self.start(each) or self.watch() for each in code]
        return Shown(
            "\n".join(each.text for each in shown), [error for each in shown for error in each.errors]
        )

    def outputs(self, code):
        """A cell's, as a saved notebook holds them."""
        messages = []
        self.client.execute_interactive(
            code, output_hook=messages.append, stop_on_error=False, timeout=PATIENCE_S
        )
        kinds = ("stream", "display_data", "execute_result", "error")
        return [nbformat.v4.output_from_msg(each) for each in messages if each["msg_type"] in kinds]

    def open(self, number, **parameters):
        """A whole notebook, with none of another's variables."""
        return self.execute("get_ipython().reset()", *cells(number, **parameters))
