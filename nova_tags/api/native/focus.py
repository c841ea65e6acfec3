"""A closed bill in FOCUS 1.2, the FinOps Foundation's format for cost and usage."""

import json
from collections.abc import Iterator, Sequence
from decimal import Decimal

from nova_tags.client import cells
from nova_tags.model import meters, money, resource_types
from nova_tags.model.bills import Bill
from nova_tags.model.ledger import Time
from nova_tags.model.rates import Item
from nova_tags.model.statements import Charge
from nova_tags.service.bills import Accounts

_COLUMNS = [
    *('BilledCost', 'BillingAccountId', 'BillingAccountName', 'BillingCurrency'),
    *('BillingPeriodEnd', 'BillingPeriodStart', 'ChargeCategory', 'ChargeClass'),
    *('ChargeDescription', 'ChargeFrequency', 'ChargePeriodEnd', 'ChargePeriodStart'),
    *('CommitmentDiscountStatus', 'PricingCurrency', 'SkuPriceDetails'),
    *('PricingCurrencyContractedUnitPrice', 'PricingCurrencyEffectiveCost'),
    'PricingCurrencyListUnitPrice',
    *('ConsumedQuantity', 'ConsumedUnit', 'ContractedCost', 'ContractedUnitPrice'),
    *('EffectiveCost', 'InvoiceId', 'InvoiceIssuerName', 'ListCost', 'ListUnitPrice'),
    *('PricingCategory', 'PricingQuantity', 'PricingUnit', 'ProviderName'),
    *('PublisherName', 'RegionId', 'RegionName', 'ResourceId', 'ResourceName'),
    *('ResourceType', 'ServiceCategory', 'ServiceName', 'ServiceSubcategory', 'SkuId'),
    *('SkuMeter', 'SkuPriceId', 'SubAccountId', 'SubAccountName', 'Tags'),
]
COLUMNS = sorted(_COLUMNS)
# ISO 4217's code for amounts in no currency.
_NO_CURRENCY = 'XXX'

Row = dict[str, str | None]


def rows(bill: Bill, accounts: Accounts, same_accounts: Accounts) -> Iterator[Row]:
    """Yield a row for each priced meter of each charge.

    The charges are read twice, so that only their costs are in memory.
    """
    of_bill = _of_bill(bill)
    for (account, charges), (_, same_charges) in zip(
        accounts, same_accounts, strict=True
    ):
        of_account = {
            'SubAccountId': cells.escape_formula(account.project_id),
            'SubAccountName': cells.escape_formula(account.name or account.project_id),
        }
        costs = [item.cost for charge in same_charges for item in _shown(charge)]
        items = ((charge, item) for charge in charges for item in _shown(charge))
        billed = money.spread(costs, account.total)
        for (charge, item), cost in zip(items, billed, strict=True):
            yield (
                of_bill | of_account | _of_charge(charge) | _of_item(charge, item, cost)
            )


def _shown(charge: Charge) -> Sequence[Item]:
    """A resource that is free still has one row."""
    return [item for item in charge.items if item.unit_price] or charge.items[:1]


def _of_bill(bill: Bill) -> Row:
    return {
        'BillingAccountId': bill.cloud_name,
        'BillingAccountName': bill.cloud_name,
        'BillingCurrency': bill.currency or _NO_CURRENCY,
        'BillingPeriodStart': _time(bill.span.start),
        'BillingPeriodEnd': _time(bill.span.end),
        'ChargeCategory': 'Usage',
        'ChargeFrequency': 'Usage-Based',
        'PricingCurrency': bill.currency or _NO_CURRENCY,
        'InvoiceId': bill.id,
        'InvoiceIssuerName': bill.cloud_name,
        'PricingCategory': 'Standard',
        'ProviderName': bill.cloud_name,
        'PublisherName': bill.cloud_name,
        'RegionId': bill.region_name,
        'RegionName': bill.region_name,
    }


def _of_charge(charge: Charge) -> Row:
    subject = charge.subject
    label = resource_types.TYPES[subject.resource_type].label
    return {
        'ChargePeriodStart': _time(charge.span.start),
        'ChargePeriodEnd': _time(charge.span.end),
        'ResourceId': subject.resource_id,
        'ResourceName': cells.escape_formula(subject.name or subject.resource_id),
        'ResourceType': label,
        'ServiceName': label,
        'Tags': json.dumps(charge.tags, sort_keys=True) if charge.tags else None,
    }


def _of_item(charge: Charge, item: Item, billed_cost: Decimal) -> Row:
    meter = meters.METERS[item.meter]
    details = [charge.variant, 'stopped' if charge.is_stopped else None]
    sku = ':'.join(filter(None, [meter.name, *details]))
    quantity, price = _number(item.quantity), _number(item.unit_price)
    # FOCUS asks for the product of the two figures as they are shown.
    list_cost = _number(item.quantity * item.unit_price)
    return {
        'BilledCost': _number(billed_cost),
        'EffectiveCost': _number(billed_cost),
        'PricingCurrencyEffectiveCost': _number(billed_cost),
        'PricingCurrencyListUnitPrice': price,
        'PricingCurrencyContractedUnitPrice': price,
        'ListCost': list_cost,
        'ContractedCost': list_cost,
        'ListUnitPrice': price,
        'ContractedUnitPrice': price,
        'PricingQuantity': quantity,
        'ConsumedQuantity': quantity,
        'PricingUnit': meter.unit,
        'ConsumedUnit': meter.unit,
        'ChargeDescription': ', '.join(filter(None, [meter.label, *details])),
        'ServiceCategory': meter.service_category,
        'ServiceSubcategory': meter.service_subcategory,
        'SkuId': sku,
        'SkuMeter': meter.label,
        'SkuPriceId': f'{sku}:{price}',
    }


def _number(amount: Decimal) -> str:
    """Always with a point, so that no reader takes a column for whole numbers."""
    text = money.text(amount.normalize())
    return text if '.' in text else f'{text}.0'


def _time(moment: Time) -> str:
    return moment.isoformat(timespec='seconds').replace('+00:00', 'Z')
