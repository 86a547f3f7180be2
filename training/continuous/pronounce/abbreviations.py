"""Abbreviations that the dictionary lacks or misreads, and short words that are not any."""

import re


def _parse_table(table: str) -> dict[str, list[str]]:
    entries = (entry.split("=") for entry in table.split(","))
    return {key.strip(): readings.strip().split("|") for key, readings in entries}


# Each key's readings in any case, the usual one first. A reading is dictionary words, ARPAbet
# between slashes, or "-" for the key letter by letter.
ABBREVIATIONS = _parse_table(
    """
    ai=-, api=-, cpu=-, diy=-, esp=-, eta=-, eu=-, ev=-, gps=-, gpu=-, id=-, io=-, ios=-, iot=-,
    ip=-, ir=-, led=-|led, oj=-, os=-, pdf=-, rgb=-, sos=-, tv=-, uk=-, url=-, usa=-, vip=-,
    acc=-, cgi=-, ct=-|court, edi=-, fs=-, gdp=-, imo=-, lcb=-, lti=-, mc=-, mg=-, mgm=-, seo=-,
    svp=-, ac=-, aka=-, asap=-|/EY S AE P/, faq=-|/F AE K/, sql=-|sequel,
    gui=gooey|-, mph=miles per hour|-, kph=kilometers per hour|-, gif=/G IH F/|/JH IH F/,
    hvac=/EY CH V AE K/|-, jpeg=j. peg, jpg=j. peg|-,
    mpeg=m. peg, oled=o. led, qled=q. led,
    wlan=w. lan|-, vlan=v. lan, uart=u. art, aaa=triple a.|-, ieee=i. triple e., wifi=why phi,
    mic=mike, aux=ox|/AO G Z/, async=a. sync, config=/K AH0 N F IH G/, ctrl=control,
    esc=escape, del=del|delete, prev=/P R IY V/|previous, fwd=forward, rec=rec|record,
    vol=volume|/V AA L/, msg=message|-, misc=miscellaneous|/M IH S K/, approx=approximately,
    avg=average, qty=quantity, pwr=power, btn=button, pls=please, thx=thanks, ch=channel|-,
    rm=room|-, mk=mark|-, pt=part|-, mins=minutes|/M IH N Z/, secs=seconds|/S EH K S/,
    hrs=hours, vs=versus|-, dept=department, govt=government, intl=international,
    dr=doctor|drive, st=street|saint, mt=mount, ft=feet|fort, ave=avenue|/AE V/, rd=road,
    hwy=highway, ln=lane, apt=apt|apartment, prof=professor|/P R AA F/, capt=captain,
    sgt=sergeant, lt=lieutenant, tbsp=tablespoon, tsp=teaspoon,
    mon=monday|/M AA N/, tue=tuesday, tues=tuesday, thu=thursday, thur=thursday,
    thurs=thursday, fri=friday, feb=february|/F EH B/, apr=april|-, aug=august,
    sep=september, sept=september, oct=october, nov=november, dec=december
    """
)
ABBREVIATED_PLURALS = frozenset(
    re.split(
        " ", "apis configs cpus etas evs faqs gifs gpus ids leds mics msgs oleds tvs urls vips"
    )
)
# In capitals, these are letters first, even where they are also in COMMON_WORDS.
INITIALS = {"AM", "CO", "IT", "LA", "PA", "UN", "UPS", "US", "WHO"}
# Capitals only emphasise these. Any other word of two or three capitals may also be letters.
COMMON_WORDS = frozenset(
    re.findall(
        r"\w+",
        """
    add air all am an and any are arm as ask at bad bar be bed big box bus but buy by bye can car
    cup cut day did dim do dog dry eat end eye fan far few fix fly for fun gas get go got had has
    he her hey hi him his hot how ice if in is it its job key lan let lid lot low man map max may
    me mid min mix mom my new no nor not now of off oh oil old on one or our out own pay pen pin
    pop put ram red rom run saw say see set she sim sit six sky so sun tab tap tea ten the to too
    top toy try two up us use war was way we wet who why win yes yet you zip
    """,
    )
)
