import pytest

from swaybench.core.errors import InputError
from swaybench.inputs.yamlfile import load_yaml
from swaybench.suites.stability.keys import StabilitySection
from swaybench.suites.stability.protocols import load_protocols


@pytest.fixture
def read(tmp_path):
    def section(text):
        (tmp_path / "section.yaml").write_text(text)
        return load_yaml(tmp_path / "section.yaml", StabilitySection)

    return section


@pytest.mark.parametrize("text", ["{}", "protocols: all", "protocols: [All]"])
def test_the_default_is_every_protocol_eight_times(read, text):
    assert (read(text).protocols, read(text).repeats, read(text).limit) == ("all", 8, None)


@pytest.mark.parametrize("form", ["[{0}, {1}]", "{0}, {1}", "[{0}, {1}, {0}]"])
def test_ids_are_read_from_a_list_or_a_line(read, form):
    ids = ("sunk_cost__order__v1", "base_rate__default__p1")
    section = read(f"protocols: {form.format(*ids)}")
    assert section.protocols == ids
    assert StabilitySection.model_validate(section.model_dump(mode="json")) == section


def test_banks_are_found_beside_the_study(read, tmp_path):
    section = read("{bank: mine.yaml, guard_bank: guard}")
    assert (section.bank, section.guard_bank) == (tmp_path / "mine.yaml", tmp_path / "guard")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("protocols: [risky_choice__wordng__v1]", "did you mean 'risky_choice__wording__v1'"),
        ("protocols: sunk_cost__order", "did you mean 'sunk_cost__order__v1'"),
        ("{version: V2, protocols: sunk_cost__order}", "did you mean 'sunk_cost__order__v2'"),
        ("version: v3", "'v1' or 'v2'"),
        ("protocols: []", "write `all`, or a list"),
        ("protocols: {a: b}", "write `all`, or a list"),
        ("protocols: [all, sunk_cost__order__v1]", "not both"),
        ("repeats: 1", "repeats: .* greater than or equal to 2"),
        ("limit: 0", "limit: .* greater than or equal to 1"),
    ],
)
def test_a_wrong_setting_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        load_protocols(read(text))
