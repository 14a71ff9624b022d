"""The words and options that say whom, when and where to search for."""

from argparse import ArgumentParser

TIME_AND_PLACE = ("camera", "area", "recording", "since", "until")
FILTERS = ("ranker", "zone", "like", *TIME_AND_PLACE)


def add_filters(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="*", metavar="TEXT", help='such as "man in a red jacket, yesterday 2 to 4pm"')
    parser.add_argument("--ranker", metavar="NAME")
    add_time_and_place(parser)
    parser.add_argument("--zone", action="append", metavar="NAME", help="only people in this zone; may be repeated")
    parser.add_argument("--like", metavar="ID", help="find the clothing of this sighting")


def add_time_and_place(parser: ArgumentParser) -> None:
    parser.add_argument("--camera", action="append", metavar="NAME", help="only this camera; may be repeated")
    parser.add_argument("--area", metavar="NAME", help="only the cameras of this area")
    parser.add_argument("--recording", action="append", metavar="ID", help="only this recording; may be repeated")
    parser.add_argument("--since", metavar="TIME")
    parser.add_argument("--until", metavar="TIME")
