// Signing in from a link, a file's size, and the deadline's time zone.

const joinForm = document.getElementById("join");
function joinByLink() {
  if (!joinForm || location.hash.length < 20) return;
  joinForm.token.value = location.hash.slice(1);
  history.replaceState(null, "", "/join"); // So that Back does not show the token.
  joinForm.submit();
}
addEventListener("hashchange", joinByLink);
joinByLink();

// The server cuts off a file that is too large, and the browser would then show no reason.
for (const input of document.querySelectorAll("[data-most]")) {
  input.addEventListener("change", () => {
    input.setCustomValidity(input.files[0]?.size > input.dataset.most ? input.dataset.tooLarge : "");
    input.reportValidity();
  });
}

const deadlineInput = document.querySelector("[name=deadline]");
if (deadlineInput) {
  const offsetAt = (date) => -date.getTimezoneOffset() || 0;
  if (deadlineInput.dataset.time) {
    const stored = new Date(deadlineInput.dataset.time * 1000);
    deadlineInput.valueAsNumber = stored.getTime() + offsetAt(stored) * 60_000;
  }
  const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
  document.querySelector(".zone").textContent = `(${timeZone})`;
  deadlineInput.form.addEventListener("submit", () => {
    deadlineInput.form.offset.value = offsetAt(new Date(deadlineInput.value));
  });
}
