"""Translations of `InputError`, keyed by its `code` and interpolated with its `params`."""

from django.utils.translation import gettext_lazy as _

from scoring.errors import InputError

TRANSLATIONS = {
    "audio_too_long": _("The recording is longer than %(minutes)s minutes. Make a shorter one."),
    "audio_too_large": _("The recording is larger than %(megabytes)s MB. Make a shorter one."),
    "too_many_channels": _(
        "The recording has more than %(channels)s channels. Save it as mono or stereo."
    ),
    "sample_rate_out_of_range": _(
        "The sample rate is %(rate)s Hz. It must be from %(low)s to %(high)s Hz."
    ),
    "audio_empty": _("There is no sound in this file."),
    "audio_unreadable": _(
        "This file is not a recording that Hardop can read. Use WAV, MP3, M4A or Ogg."
    ),
    "audio_damaged": _("Part of this recording is damaged. Use another copy, or record it again."),
    "text_too_long": _("The text is longer than %(limit)s characters. Make it shorter."),
    "text_empty": _("The text has no words to say."),
    "unsupported_letter": _("Hardop cannot read the letter %(letter)s. Use the Latin alphabet."),
    "unknown_phone": _("%(symbol)s is not one of the sounds below. Put a space between sounds."),
    "phones_mismatch": _("Give the sounds of this one word."),
    "header_missing": _(
        "No row of headings was found. Put Name, or First name and Last name, above the names."
    ),
    "duplicate_column": _("The file has two columns for %(column)s. Keep one."),
    "csv_quoting_invalid": _(
        'A quotation mark (") in row %(line)s makes the file unclear. '
        "Remove it, or save the file as xlsx."
    ),
    "table_too_large": _("The file is too large. Save only this class."),
    "too_many_columns": _(
        "The workbook has more than %(limit)s columns. Copy the columns that you need to a new one."
    ),
    "workbook_unreadable": _(
        "This workbook is old, protected or damaged. Save it again as xlsx or CSV."
    ),
    "round_without_recordings": _("There are no recordings that these raters may hear."),
    "overlap_out_of_range": _(
        "At most %(number)s recordings can be rated by everyone, and only those can be rated twice."
    ),
    "anchors_out_of_range": _(
        "There can be at most %(number)s warm-up recordings: one for each speaker."
    ),
    "too_few_speakers": _(
        "A fit needs ratings of at least %(needed)s speakers. So far there are %(found)s."
    ),
    "constant_ratings": _("A fit needs ratings that differ."),
    "too_few_raters": _(
        "A fit needs %(scale)s ratings from at least two raters, to see whether they agree. "
        "A rater who gave one score throughout does not count."
    ),
    "overlap_too_small": _(
        "A fit needs %(needed)s recordings that everyone rated on %(scale)s, to see whether the "
        "raters agree. So far there are %(found)s. Let the raters finish, or remove one who "
        "has stopped."
    ),
    "alpha_too_low": _(
        "The raters agree too little on %(scale)s: α is %(alpha)s, and a fit needs %(needed)s. "
        "A fit would give good and weak readings much the same mark. The report shows who differs."
    ),
    "correlation_too_low": _(
        "The fit follows the raters’ %(scale)s too poorly: r is %(r)s on %(speakers)s speakers. "
        "Have more speakers rated, from weak to good."
    ),
    "measure_missing": _("A recording lacks a measure that the fit needs."),
    "regression_invalid": _(
        "This file is damaged, or is not a regression from this version of Hardop."
    ),
    "regression_model_mismatch": _(
        "This regression was made for another acoustic model than this site uses."
    ),
}


def translate_input_error(error: InputError) -> str:
    """Return the error's message in the interface language, or untranslated if it has no code."""
    if error.code is None:
        return str(error)
    return TRANSLATIONS[error.code] % error.params
