// The texts of cells, for editing and for copying. The page carries all but the long ones.

import { pageAddress } from "../live.js";
import { idOf } from "./places.js";

// Gives a function from a place to its text for editing and its text for copying.
export async function fetchTexts(places, now) {
  const address = pageAddress();
  const [rowOf, labelOf] = [({ row }) => idOf(row), (place) => now.heading(place).dataset.label];
  address.pathname += "/texts";
  address.searchParams.delete("totals");
  for (const row of new Set(places.map(rowOf))) address.searchParams.append("row", row);
  for (const label of new Set(places.map(labelOf))) address.searchParams.append("key", label);
  const texts = await (await fetch(address, { redirect: "error" })).json();
  return (place) => texts[rowOf(place)][labelOf(place)];
}
