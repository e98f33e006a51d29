"""The ranker before any training: round weights that state what holds for most people.

Training starts from these, so a small table leaves them nearly as they are.
"""

Weights = tuple[dict[str, float], dict[str, float]]
"""Of features, and of the context."""

DEFAULTS: dict[str, Weights] = {
    # People go back to where they went often, lately, from here and at this hour, and do not go far.
    # Those who kept finding new places will go on doing so.
    "returns": (
        {
            "last_12": 0.5,
            "last_50": 0.5,
            "last_week_share": 0.5,
            "last_month_share": 0.5,
            "after_here": 1.0,
            "after_nearby_share": 0.5,
            "after_this_hour": 0.5,
            "within_8_hours_share": 0.5,
            "here": -2.0,
            "today": -0.5,
            "distance": -0.5,
        },
        {"one": -3.5, "places": -0.5, "new_lately": -0.5},
    ),
    # A new place is near here or near the usual ones, and of a kind already tried.
    "firsts": (
        {"distance": -0.5, "places_nearer": -1.5, "beside_own_places": 1.0, "kind_tried": 0.5},
        {"one": -4.5, "listed_share": 0.5},
    ),
    "advised_returns": ({}, {}),
    "advised_firsts": ({"opinion": 0.5}, {}),
}
