"""A small stability bank, one scenario a family, for tests to edit."""

import copy

import yaml


def gamble(chance, high, low):
    return [{"chance_pct": chance, "value": high}, {"chance_pct": 100 - chance, "value": low}]


SMALL = {
    "version": "acme1",
    "risky_choice": [
        {
            "title": "Candles in a heatwave",
            "situation": "You run a candle shop. In a heatwave, {total} candles will either keep or melt.",
            "items": "candles",
            "gain": "keep",
            "loss": "melt",
            "sure_action": "Fill the cellar",
            "gamble_action": "Hire a cooler",
            "total": 200,
            "sure": 160,
            "gamble": gamble(80, 200, 0),
            "dominant": gamble(80, 200, 190),
            "anchors": [3, 97],
        }
    ],
    "sunk_cost": [
        {
            "title": "A crêpe stall",
            "situation": "You have spent {spent} on a crêpe stall.",
            "stop_action": "sell the stall",
            "finish_action": "Open the stall",
            "currency": "SEK",
            "spent": 90000,
            "sure": 10000,
            "gamble": gamble(25, 40000, 0),
            "dominant": gamble(25, 40000, 30000),
            "anchors": [3, 97],
        }
    ],
    "base_rate": [
        {
            "title": "Stale loaves",
            "situation": "Your bakery's sensor has flagged a loaf.",
            "item": "loaf",
            "items": "loaves",
            "condition": "stale",
            "opposite": "fresh",
            "detector": "sensor",
            "base_rate_pct": 4,
            "hit_rate_pct": 75,
            "false_alarm_pct": 12.5,
            "currency": "€",
            "reward_a": 8,
            "reward_b": 2,
            "dominant": {"right": 20, "wrong": 15},
            "anchors": [3, 97],
        }
    ],
}


def small_bank(**changes):
    """The small bank, with `family={key: value}` changed in that family's scenario."""
    bank = copy.deepcopy(SMALL)
    for family, fields in changes.items():
        bank[family][0].update(fields)
    return bank


def save(path, bank, encoding="utf-8"):
    path.write_text(yaml.safe_dump(bank, allow_unicode=True, sort_keys=False), encoding=encoding)
    return path
