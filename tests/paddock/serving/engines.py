from paddock.serving.engines.call import Call


def texts(engine, tokens, params):
    return [generation.text for generation in engine.generate(tokens, params, Call())]
