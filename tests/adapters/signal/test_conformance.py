from sayso.testing import AdapterConformance


class TestSignal(AdapterConformance):
    patience = 10
