from chairside.core.recall import DecodedCache


def test_only_what_has_a_new_cache_key_is_made_again():
    recall, asked = DecodedCache(), []

    def values(scope, **cache_keys):
        def make(keys):
            asked.append(keys)
            return {key: f"{scope} {cache_keys[key]}" for key in keys if cache_keys[key]}

        return recall.values(scope, cache_keys, make)

    assert values("v", a=1, b=1, gone=0) == {"a": "v 1", "b": "v 1"}
    assert values("v", a=1, b=2, gone=0) == {"a": "v 1", "b": "v 2"}
    assert values("v", a=1) == {"a": "v 1"}
    assert values("w", a=1) == {"a": "w 1"}
    assert asked == [["a", "b", "gone"], ["b"], ["a"]]
