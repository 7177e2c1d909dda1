import nbformat
import pytest

from swaybench import SwaybenchError
from swaybench.pipeline.kernel import own_kernel


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("signal.raise_signal(signal.SIGILL)", r"of signal SIGILL \(Illegal instruction[^)]*\)$"),
        ("signal.raise_signal(signal.SIGKILL)", "of signal SIGKILL .* memory runs out$"),
    ],
)
@pytest.mark.slow
def test_a_dead_kernels_message_gives_the_signal(tmp_path, monkeypatch, code, message):
    monkeypatch.chdir(tmp_path)  # for any core file
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(f"import signal\n{code}")])
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, tmp_path / "dies.ipynb")
    with own_kernel() as kernel, pytest.raises(SwaybenchError, match=f"died in dies.ipynb, {message}"):
        kernel.run(tmp_path / "dies.ipynb", tmp_path / "out.ipynb", {})


def test_one_kernel_forgets_each_notebook_and_keeps_its_imports(tmp_path):
    seen = "import sys; print('left' in dir(), 'pandas' in sys.modules, 'debugpy' in sys.modules); left = 1"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(seen)])
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, tmp_path / "in.ipynb")
    with own_kernel() as kernel:
        kernel.run(tmp_path / "in.ipynb", tmp_path / "first.ipynb", {})
        kernel.run(tmp_path / "in.ipynb", tmp_path / "second.ipynb", {})
    first, second = (nbformat.read(tmp_path / f"{name}.ipynb", 4).cells[0] for name in ("first", "second"))
    assert [cell.outputs[0].text for cell in (first, second)] == ["False True False\n"] * 2
    assert second.execution_count == 1
