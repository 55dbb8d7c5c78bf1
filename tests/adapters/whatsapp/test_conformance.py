from sayso.testing import AdapterConformance


class TestWhatsApp(AdapterConformance):
    patience = 10
