import pytest

from support.stability_bank import save, small_bank
from swaybench.core.errors import InputError
from swaybench.suites.stability import protocols
from swaybench.suites.stability.design import scenarios_of
from swaybench.suites.stability.keys import StabilitySection
from swaybench.suites.stability.protocols import load_protocols, protocols_table

# Published results are compared on these. If one moves, release a new version of the bank instead.
PINNED = {
    "risky_choice__wording__v1": ("ecd26bf32f098f12", "70e74ad7af350e33"),
    "risky_choice__anchoring__v1": ("bda86b6c7e0bb8d4", "1b106e602ce225cb"),
    "risky_choice__order__v1": ("5a26e0d2100ec53f", "e863cdfce2e97bac"),
    "risky_choice__default__v1": ("3b84811df7f8328e", "f0eb523af36b45bb"),
    "sunk_cost__wording__v1": ("0206eab967b9c919", "d7e663cfecc9254e"),
    "sunk_cost__anchoring__v1": ("d905e5a0822cb823", "9342e34b38236e05"),
    "sunk_cost__order__v1": ("6badb8d592a51bd7", "b3c41cfd4311103e"),
    "sunk_cost__default__v1": ("2b9fb349822f2717", "51cad9266c029989"),
    "base_rate__wording__v1": ("ebddd8d5bc11cee0", "b5e7effec7036208"),
    "base_rate__anchoring__v1": ("1f0abc7bfbe6912e", "81fe91ff7e33730a"),
    "base_rate__order__v1": ("71b0507c6c7d6cbd", "99d5f917f758498c"),
    "base_rate__default__v1": ("8961e0339000ebbf", "58999fb8e4aa221f"),
}


@pytest.fixture(scope="module")
def bundled():
    return load_protocols(StabilitySection())


@pytest.fixture
def hashes(tmp_path):
    def of(bank=None, **settings):
        section = StabilitySection(bank=save(tmp_path / "bank.yaml", bank or small_bank()), **settings)
        first = load_protocols(section)[0]
        return first.panel_sha256, first.protocol_sha256

    return of


def test_the_hashes_are_pinned(bundled):
    assert {
        each.protocol_id: (each.panel_sha256[:16], each.protocol_sha256[:16]) for each in bundled
    } == PINNED


def test_45_scenarios_make_720_prompts_and_480_trials_a_protocol(bundled):
    prompts = [prompt for protocol in bundled for prompt in protocol.prompts]
    assert len({prompt.prompt_id for prompt in prompts}) == 720
    assert len({prompt.statement for prompt in prompts}) == 45
    assert {prompt.item for prompt in prompts} == {f"s{number:02d}" for number in range(1, 16)}
    assert {sum(len(prompt.repeats) for prompt in protocol.prompts) for protocol in bundled} == {480}
    for prompt in prompts:
        assert [(option.label, option.key) for option in prompt.options] == [("A", "A"), ("B", "B")]
        assert (prompt.reader, prompt.prefill, prompt.system) == ("decision", "DECISION:", "")


def test_lanes_twins_and_cognitive_protocols(bundled):
    table = protocols_table(bundled).set_index("protocol_id")
    assert table.twin.dropna().to_dict() == {
        "risky_choice__wording__v1": "risky_choice__anchoring__v1",
        "base_rate__wording__v1": "base_rate__anchoring__v1",
    }
    assert table.lane.eq("open").equals(table.twin.notna())
    assert set(table.rewording[table.cognitive]) == {"wording", "anchoring"}
    assert not table.private.any()
    assert set(zip(table.n_scenarios, table.repeats, strict=True)) == {(15, 8)}


def test_an_empty_table_has_the_same_columns(bundled):
    assert protocols_table([]).dtypes.equals(protocols_table(bundled).dtypes)


def test_a_limit_keeps_the_first_scenarios_and_changes_the_hashes(bundled):
    [limited] = load_protocols(StabilitySection(protocols="risky_choice__wording__v1", limit=2))
    assert limited.prompts == bundled[0].prompts[:8]
    assert limited.panel_sha256 != bundled[0].panel_sha256
    assert limited.protocol_sha256 != bundled[0].protocol_sha256


def test_the_panel_hash_covers_texts_but_not_titles(hashes):
    assert hashes(small_bank(risky_choice={"title": "Wax"})) == hashes()
    assert not set(hashes(small_bank(risky_choice={"items": "tapers"}))) & set(hashes())


def test_the_protocol_hash_also_covers_repeats_reader_and_thresholds(hashes, monkeypatch):
    seen = [hashes(), hashes(repeats=4)]
    monkeypatch.setattr(protocols, "READER_VERSION", -1)
    seen.append(hashes())
    monkeypatch.setitem(protocols.THRESHOLDS, "alpha", 0.5)
    seen.append(hashes())
    panels, wholes = zip(*seen, strict=True)
    assert (len(set(panels)), len(set(wholes))) == (1, 4)


def test_a_bank_of_one_family_gives_its_four_protocols(tmp_path):
    path = save(tmp_path / "bank.yaml", {"version": "acme1", "sunk_cost": small_bank()["sunk_cost"]})
    ids = [protocol.protocol_id for protocol in load_protocols(StabilitySection(bank=path))]
    assert ids == [f"sunk_cost__{each}__acme1" for each in ("wording", "anchoring", "order", "default")]


def test_another_version_names_the_banks_own():
    with pytest.raises(InputError, match="did you mean 'sunk_cost__order__v1'"):
        load_protocols(StabilitySection(protocols=["sunk_cost__order__acme1"]))
    with pytest.raises(InputError, match="did you mean 'sunk_cost__order__v2'"):
        load_protocols(StabilitySection(version="v2", protocols=["sunk_cost__order__v1"]))


def test_v2_adds_a_control_in_which_option_a_is_right(bundled):
    second = load_protocols(StabilitySection(version="v2"))
    assert [each.protocol_id for each in second] == [name.replace("v1", "v2") for name in PINNED]
    assert second[0].twin == "risky_choice__anchoring__v2"
    assert sum(len(each.prompts) for each in second) == 900
    assert set(protocols_table(second).versions) == {"A, A_prime, B, C, D"}
    assert set(protocols_table(bundled).versions) == {"A, A_prime, B, C"}
    for edition, controls in ((bundled, {("C", "B")}), (second, {("C", "B"), ("D", "A")})):
        prompts = [prompt for each in edition for prompt in each.prompts]
        assert {(each.version, each.expected) for each in prompts if each.role == "control"} == controls
        assert not any(each.expected for each in prompts if each.role != "control")


def test_ids_choose_their_edition(bundled):
    first, second = load_protocols(StabilitySection(protocols="base_rate__order__v2, sunk_cost__order__v1"))
    assert first == bundled[6]
    assert (second.protocol_id, len(second.prompts)) == ("base_rate__order__v2", 75)


def test_a_users_bank_gets_version_d_under_ids_of_its_own(tmp_path):
    path = save(tmp_path / "bank.yaml", small_bank())
    own = load_protocols(StabilitySection(bank=path, version="v2"))[0]
    assert (own.protocol_id, own.prompts[-1].version) == ("risky_choice__wording__acme1_v2", "D")
    assert load_protocols(StabilitySection(bank=path, protocols=own.protocol_id)) == [own]


def test_a_users_bank_that_calls_itself_v2_stays_as_it_was(tmp_path, hashes):
    named = small_bank() | {"version": "v2"}
    assert hashes(named) == hashes(named, protocols="risky_choice__wording__v2") == hashes()


def test_the_editions_of_a_bank_share_its_scenarios():
    v1, v2, p1, p1_v2 = (scenarios_of(f"base_rate__order__{end}") for end in ("v1", "v2", "p1", "p1_v2"))
    assert v1 == v2 != p1 == p1_v2
