"""The cost on a span, against the arithmetic of genai-prices."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from genai_collector.genai import names
from genai_collector.processors.usage.call import ModelCall, Tokens
from tests.processors.harness import run
from tests.processors.test_usage import call, cost_of, usage
from tests.support.metrics import total
from tests.support.otlp import traces

genai_prices = pytest.importorskip("genai_prices")
catalogue = pytest.importorskip("genai_collector.processors.usage.catalogue")

MODELS = [(provider, model) for provider in catalogue._PROVIDERS for model in provider.models]
GPT = {names.PROVIDER_NAME: "openai", names.REQUEST_MODEL: "gpt-5-mini"}
small = st.integers(1, 40)
special_counts = st.one_of(
    st.just({}),
    *(
        st.fixed_dictionaries({name: small})
        for name in ("output_audio_tokens", "output_image_tokens", "cache_write_1h_tokens", "web_searches")
    ),
    st.fixed_dictionaries({"input_audio_tokens": st.integers(40, 90), "cache_audio_read_tokens": small}),
)


@settings(max_examples=12)
@given(
    size=st.sampled_from([1000, 128_001, 200_000, 200_001, 300_000]),
    moment=st.datetimes(datetime(2025, 1, 1), datetime(2027, 6, 1)),
    special=special_counts,
)
def test_every_models_price_equals_the_librarys(size, moment, special):
    moment, compared = moment.replace(microsecond=0, tzinfo=UTC), 0
    tokens, time = Tokens(size, 90, 700, 50, 30), int(moment.timestamp()) * 10**9
    used = genai_prices.Usage(**dict(zip(catalogue._USAGE_KEYS, tokens, strict=True)), **special)
    ours = ModelCall("chat", "", "", "", "", "ok", tokens, True, special, "", False, None, time, time)
    for provider, model in MODELS:
        try:
            expected = float(model.calc_price(used, provider, genai_request_timestamp=moment).total_price)
        except ValueError:
            expected = None
        cost = catalogue._Schedule(provider, model).cost(ours)
        # A model that is priced by the hour or the page has no price for tokens.
        assert cost == pytest.approx(expected) or (cost is None and not expected), model.id
        compared += cost is not None
    assert compared > 500


@pytest.mark.parametrize(
    ("attributes", "per_million"),
    [
        ({names.CACHE_CREATION_TOKENS: 1000, names.ONE_HOUR_CACHE_TOKENS: 1000}, 1000 * 6 + 100 * 15),
        ({names.WEB_SEARCHES: 2}, 1000 * 3 + 100 * 15 + 2 * 10_000),
        (
            GPT | {names.REQUEST_MODEL: "gpt-audio", names.AUDIO_INPUT_TOKENS: 1000},
            1000 * 32 + 100 * 10,
        ),
        (GPT | {"openai.response.service_tier": "default"}, 1000 * 0.25 + 100 * 2),
        (GPT | {"openai.response.service_tier": "flex"}, (1000 * 0.25 + 100 * 2) / 2),
    ],
)
def test_what_has_a_rate_of_its_own_is_priced_by_it(attributes, per_million):
    assert cost_of(attributes) == pytest.approx(per_million / 1e6)


@pytest.mark.parametrize(
    "attributes",
    [
        GPT | {"openai.response.service_tier": "unheard-of"},
        GPT | {names.REQUEST_MODEL: "gpt-oss-120b", "server.address": "llm.internal"},
        {names.INPUT_TOKENS: None, names.OUTPUT_TOKENS: None},
        {names.OUTPUT_TOKENS: None},
    ],
)
def test_a_call_that_cannot_be_priced_rightly_is_counted_as_unpriced(attributes):
    assert cost_of(attributes) is None
    assert (total("unpriced_calls_total"), total("cost_usd_total")) == (1, 0)


@pytest.mark.parametrize(
    ("said", "address", "provider"),
    [
        ("openai", "api.deepseek.com", "deepseek"),
        ("openai", "api.groq.com", "groq"),
        ("openai", "acme.openai.azure.com", "azure.ai.openai"),
        ("openai", "api.openai.com", "openai"),
        ("langchain", "api.anthropic.com", "anthropic"),
        ("langchain", "", ""),
    ],
)
def test_the_provider_is_whoever_served_the_call(said, address, provider):
    cost_of({names.PROVIDER_NAME: said, "server.address": address})
    assert total("calls_total", provider=provider) == 1


def test_a_failed_call_shares_its_labels_with_the_good_ones():
    good = [call(GPT | {names.RESPONSE_MODEL: "gpt-5-mini-2025-08-07"}) for _ in range(6)]
    refused = call(GPT | {names.INPUT_TOKENS: None, names.OUTPUT_TOKENS: None}, status={"code": 2})
    run(traces(*good, refused), usage())
    counts = [total("calls_total", model="gpt-5-mini", outcome=outcome) for outcome in ("ok", "error")]
    assert (counts, total("unpriced_calls_total")) == ([6, 1], 0)
