"""Runs one processor from its settings as a file has them."""

import json

from genai_collector.component.host import Host
from genai_collector.component.registry import factory_of
from genai_collector.config.convert import convert
from genai_collector.config.source import parse_yaml
from genai_collector.otlp import splitting
from genai_collector.otlp.signals import SIGNALS
from genai_collector.runtime.chain import Chain


def build(kind, settings):
    factory, tree = factory_of("processors", kind), parse_yaml(json.dumps(settings).replace("$$", "$"), kind)
    return factory.load()(convert(factory.settings, tree, kind, []), Host(kind))


def process(signal, kind, settings, data):
    chain = Chain(signal, SIGNALS[signal], [kind], {kind: build(kind, settings)})
    result = chain.run(splitting.counted(SIGNALS[signal], data))
    assert splitting.counted(SIGNALS[signal], result.data) == result
    return result.data
