// Names the kinds of text that this browser cannot draw. A missing glyph is the same box for every character.
(() => {
  const draw = (text) => {
    const canvas = new OffscreenCanvas(64, 64).getContext("2d");
    canvas.font = "32px sans-serif";
    canvas.fillText(text, 8, 44);
    return canvas.getImageData(0, 0, 64, 64).data;
  };
  const distinct = (first, second) => draw(first).join() !== draw(second).join();
  const colorful = (text) => draw(text).some((value, index) => index % 4 < 3 && value > 0);
  const drawn = {
    Latin: distinct("a", "ß"),
    CJK: distinct("漢", "字") && distinct("あ", "の") && distinct("한", "글"),
    emoji: distinct("🦊", "🥑") && colorful("🥑"),
  };
  return Object.keys(drawn).filter((kind) => !drawn[kind]);
})();
