"""Names that a careless page would act on."""

IMAGE = "<img src=x onerror=alert(1)>"
LINK = "[a](b) www.example.org :red[c] $d$ e@example.org :smile: f -> g"
