from django import template

from practice.rating.queries import list_unfinished_raters

register = template.Library()
register.simple_tag(list_unfinished_raters)
