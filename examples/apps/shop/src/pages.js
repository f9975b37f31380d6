const teas = [
  { name: "Sencha", price: "9.50", colour: "#8fb573" },
  { name: "Assam", price: "7.00", colour: "#a65d3a" },
  { name: "Oolong", price: "12.00", colour: "#d9a441" },
];

const card = ({ name, price, colour }) => `
  <li class="card">
    <div class="swatch" style="background: ${colour}"></div>
    <h2>${name}</h2>
    <p>$${price} for 100 g</p>
  </li>`;

export const pages = [
  { path: "/", title: "Teas", render: () => `<h1>This week's teas</h1><ul>${teas.map(card).join("")}</ul>` },
];
