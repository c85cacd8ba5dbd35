// On-screen IPA keyboard: a [data-phone] button inserts its phone into the pronunciation field.

const field = document.getElementById("id_phones");
field?.setSelectionRange(field.value.length, field.value.length);

document.addEventListener("click", ({ target }) => {
  const key = target.closest("[data-phone]");
  if (!key) return;
  const { selectionStart: start, selectionEnd: end, value } = field;
  const space = value.slice(0, start).match(/\S$/) ? " " : "";
  field.setRangeText(`${space}${key.dataset.phone} `, start, end, "end");
});
