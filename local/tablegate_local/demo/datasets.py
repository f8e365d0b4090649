"""Made-up contacts and shipments, which the engine generates from each row's number: the same every time."""

from collections.abc import Iterable
from typing import NamedTuple

from tablegate.config import DEFAULT_CONFIG, OWN_DATABASE
from tablegate.config_loading import load_config
from tablegate.deployment import Deployment
from tablegate.sql.quoting import quote_text
from tablegate_local.loading.staging import definition, own, prepare, staged

ROWS = 100_000
_COMPANIES = 6_000


class _Country(NamedTuple):
    """Lists are written with commas between their items."""

    code: str
    weight: int
    dialling_code: str
    first_names: str
    last_names: str
    cities: str
    brands: str
    legal_forms: str


_COUNTRIES = (
    _Country(
        "US", 5, "1",
        "James,Maria,Robert,Ashley,Michael,Keisha,Daniel,Emily,Carlos,Grace,Tyler,Hannah",
        "Smith,Johnson,Garcia,Miller,Davis,Nguyen,Wilson,Anderson,Brooks,Carter,O'Brien,Reed",
        "New York,Chicago,Houston,Los Angeles,Seattle,Atlanta,Denver,Boston",
        "Redwood,Bluewater,Summit Ridge,Prairie,Ironbridge,Lakeshore,Canyon,Northstar",
        "Inc.,LLC,Corp.",
    ),
    _Country(
        "DE", 4, "49",
        "Anna,Lukas,Jürgen,Katrin,Özlem,Felix,Sabine,Matthias,Lena,Tobias,Heike,Jonas",
        "Müller,Schmidt,Schneider,Fischer,Weber,Becker,Schröder,Hoffmann,Koch,Yilmaz,Krüger,Wagner",
        "Berlin,Hamburg,München,Köln,Frankfurt am Main,Stuttgart,Düsseldorf,Leipzig",
        "Nordlicht,Rheintal,Alpenblick,Elbufer,Lindenhof,Falkenstein,Grünwald,Hansetor",
        "GmbH,GmbH,AG,KG",
    ),
    _Country(
        "GB", 2, "44",
        "Oliver,Amelia,Harry,Priya,George,Isla,Callum,Sophie,Imran,Freya",
        "Taylor,Brown,Evans,Patel,Walker,Hughes,Wright,Campbell,Khan,Clarke",
        "London,Manchester,Birmingham,Leeds,Glasgow,Bristol",
        "Thameside,Pennine,Oakfield,Kingsway,Albion,Harbourgate",
        "Ltd,Ltd,PLC",
    ),
    _Country(
        "FR", 2, "33",
        "Camille,Louis,Chloé,Hugo,Inès,Mathieu,Léa,Karim,Élodie,François",
        "Martin,Bernard,Dubois,Moreau,Lefèvre,Girard,Roux,Benali,Fontaine,Mercier",
        "Paris,Lyon,Marseille,Toulouse,Nantes,Lille",
        "Beaurivage,Montclair,Val d'Azur,Lumière,Belcourt,Hexagone",
        "SAS,SARL,SA",
    ),
    _Country(
        "NL", 1, "31",
        "Daan,Sanne,Bram,Femke,Joris,Lotte,Ruben,Noor",
        "de Jong,Jansen,de Vries,van Dijk,Bakker,Visser,Smit,Meijer",
        "Amsterdam,Rotterdam,Utrecht,Eindhoven,Groningen",
        "Maasoever,Duinrand,Polderland,Zeewind,Tulpenhof",
        "B.V.,B.V.,N.V.",
    ),
    _Country(
        "BR", 1, "55",
        "João,Ana,Pedro,Beatriz,Lucas,Mariana,Rafael,Camila",
        "Silva,Santos,Oliveira,Souza,Pereira,Araújo,Costa,Gonçalves",
        "São Paulo,Rio de Janeiro,Belo Horizonte,Curitiba,Recife",
        "Serra Azul,Boa Vista,Atlântica,Ipê Dourado,Rio Claro",
        "Ltda.,S.A.",
    ),
    _Country(
        "JP", 1, "81",
        "Haruto,Yui,Kenji,Sakura,Takumi,Aoi,Hiroshi,Naoko",
        "Sato,Suzuki,Takahashi,Tanaka,Watanabe,Ito,Nakamura,Kobayashi",
        "Tokyo,Osaka,Nagoya,Yokohama,Fukuoka",
        "Aozora,Minato,Hayabusa,Kawasemi,Shirakaba",
        "K.K.,G.K.",
    ),
    _Country(
        "IN", 2, "91",
        "Aarav,Ananya,Rohan,Divya,Vikram,Meera,Arjun,Fatima",
        "Sharma,Iyer,Reddy,Gupta,Nair,Singh,Desai,Banerjee",
        "Mumbai,Bengaluru,Delhi,Chennai,Pune,Hyderabad",
        "Deccan,Nilgiri,Suryodaya,Konkan,Kaveri",
        "Pvt. Ltd.,Ltd.",
    ),
)  # fmt: skip
_TRADES = "Logistics,Foods,Textiles,Electronics,Machinery,Pharma,Trading,Energy,Packaging,Furniture,Software,Optics"
_JOBS = (
    "Account Executive,Buyer,Chief Executive Officer,Chief Financial Officer,Data Analyst,Export Manager,"
    "Head of Procurement,Logistics Coordinator,Marketing Manager,Operations Manager,Sales Director,Software Engineer"
)
_GOODS = (
    "Roasted coffee beans,Men's cotton shirts,Lithium-ion batteries,Flat-packed oak furniture,Centrifugal pumps,"
    "Frozen shrimp,Ceramic floor tiles,Solar panels,Brake discs,Olive oil,Corrugated boxes,Optical lenses,"
    "Stainless steel fasteners,Bicycle frames,Surgical gloves,Printed circuit boards"
)
_SMALL_PRINT = (
    ". Shipper's load, stow and count. Packed on heat-treated wooden pallets, shrink-wrapped and strapped, with marks"
    " and numbers as on the commercial invoice. Keep dry and away from heat; do not stack more than two high. Freight"
    " prepaid, with destination charges for the consignee's account. Notify the consignee two days before arrival."
)


def _array(items: Iterable[str]) -> str:
    return f"[{', '.join(items)}]"


def _texts(listed: str) -> str:
    return _array(map(quote_text, listed.split(",")))


def _draw(purpose: str, below: int | str, seed: str = "number") -> str:
    return f"(cityHash64({seed}, '{purpose}') % {below})"


def _one_of(listed: str, purpose: str, seed: str = "number") -> str:
    return f"{_texts(listed)}[1 + {_draw(purpose, listed.count(',') + 1, seed)}]"


def _local(field: str, company: str, seed: str) -> str:
    """One of the values that the company's country has for a field."""
    places = [str(place) for place, country in enumerate(_COUNTRIES) for _ in range(country.weight)]
    place = f"{_array(places)}[1 + {_draw('country', len(places), company)}]"
    # One flat array: indexing an array of arrays would copy the inner one for every row.
    lists = [getattr(country, field) for country in _COUNTRIES]
    sizes = [listed.count(",") + 1 for listed in lists]
    start = f"{_array(str(sum(sizes[:index])) for index in range(len(sizes)))}[1 + {place}]"
    size = f"{_array(map(str, sizes))}[1 + {place}]"
    return f"{_texts(','.join(lists))}[1 + {start} + {_draw(field, size, seed)}]"


def _company_name(company: str) -> str:
    brand, form = _local("brands", company, company), _local("legal_forms", company, company)
    return f"concat({brand}, ' ', {_one_of(_TRADES, 'trade', company)}, ' ', {form})"


def _slug(text: str, joint: str) -> str:
    letters = f"replaceRegexpAll(lower(normalizeUTF8NFD({text})), '[^a-z ]+', '')"
    return f"replaceAll({letters}, ' ', '{joint}')"


def _contacts() -> str:
    return f"""
        WITH {_draw("company", _COMPANIES)} AS company
        SELECT
            toUUID(UUIDNumToString(sipHash128(number))) AS id,
            concat({_local("first_names", "company", "number")}, ' ', {_local("last_names", "company", "number")})
                AS full_name,
            if({_draw("no job", 12)} = 0, NULL, {_one_of(_JOBS, "job")}) AS job_title,
            {_company_name("company")} AS company_name,
            concat({_slug("company_name", "-")}, '.example.com') AS company_domain,
            if({_draw("no city", 20)} = 0, NULL, {_local("cities", "company", "company")}) AS city,
            {_local("code", "company", "company")} AS country,
            concat({_slug("full_name", ".")}, '@', company_domain) AS email,
            concat('+', {_local("dialling_code", "company", "company")}, ' 555 0', toString(100 + number % 100))
                AS phone
        FROM numbers({ROWS})
    """


def _shipments() -> str:
    return f"""
        WITH {_draw("shipper", _COMPANIES)} AS shipper, {_draw("consignee", _COMPANIES)} AS consignee
        SELECT
            number + 1 AS id,
            {_one_of("ams,ams,customs,carrier", "source")} AS source_type,
            {_one_of("import,import,export", "flow")} AS trade_flow,
            concat({_one_of("EXAU,DEMU,SMPL,TSTU", "carrier")}, toString(100000000 + number * 7919)) AS bol_number,
            if({_draw("at sea", 25)} = 0, NULL, toDate('2023-01-01') + toUInt16({_draw("day", 1096)}))
                AS actual_arrival_date,
            {_company_name("shipper")} AS shipper_name,
            {_company_name("consignee")} AS consignee_name,
            concat(
                {_one_of(_GOODS, "goods")}, ', ', toString(2 + {_draw("amount", 900)}), ' ',
                {_one_of("cartons,pallets,crates,packages", "packing")},
                if({_draw("small print", 15)} = 0, {quote_text(_SMALL_PRINT)}, '')
            ) AS product_desc,
            toDecimal64(50000 + {_draw("value", 40_000_000)}, 2) / 100 AS declared_value
        FROM numbers({ROWS})
    """


_GENERATED = {
    "contacts": (_contacts, {"email": "String", "phone": "String"}),
    "bol_shipments": (_shipments, {"declared_value": "Decimal(18, 2)"}),
}


def add_datasets(deployment: Deployment) -> list[str]:
    """Fill and name the packaged datasets that are still declared as packaged, and whose tables don't exist."""
    engine, filled = deployment.engine, []
    existing = {row[0] for row in engine.read(f"SHOW TABLES FROM {OWN_DATABASE}").rows}
    for view, packaged in load_config(DEFAULT_CONFIG).datasets.items():
        _, table = packaged.location
        declared = deployment.config.datasets.get(view)
        if table in existing or declared is None or declared.location != packaged.location:
            continue
        generate, hidden = _GENERATED[view]
        columns = packaged.columns | hidden
        if not declared.columns.items() <= columns.items():
            continue
        with engine.operator() as client:
            prepare(client)
            with staged(client, table, definition(columns, order="id")) as stage:
                client.command(f"INSERT INTO {stage} {generate()}")
                client.command(f"RENAME TABLE {stage} TO {own(table)}")
        filled.append(view)
    return filled
