from picker.store.requests import MeteredRequest, TrackRecord

ANSWER = MeteredRequest("2026", "a", "a/", "chat", None, "lab", "lab:big", "big", None, 9, 0, 100, 0.25, 1, 3)


def test_a_models_record_counts_only_its_own_route_and_times_only_whole_answers(home):
    requests = home.context().store.requests
    assert requests.track_record("lab", "big") == TrackRecord()
    for changes in (
        {},
        {"first_token_seconds": 0.5, "seconds": 1.5},
        {"session_id": "b", "first_token_seconds": 30, "seconds": 130, "cost": None},
        *[{"problem": "broke_off", "first_token_seconds": 99, "seconds": 999, "cost": 0}] * 2,
        {"problem": "abandoned", "cost": 0},
        {"provider": "other"},
        {"asked": "small"},
        {"session_id": "on a login", "first_token_seconds": None, "seconds": None, "cost": None},
    ):
        requests.add(ANSWER._replace(**changes))
    assert requests.track_record("lab", "big") == TrackRecord(2, 6, 2, 0.5, 1, 1, 50)
    assert requests.track_record("lab", "big", on_login=True)[:2] == (1, 1)
