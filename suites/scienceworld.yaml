# References to ScienceWorld's 30 tasks (Wang and others, 2022; Apache-2.0), two variations each.
# The variations of a task count as one case.
format: 1
name: scienceworld
version: 1
environment: scienceworld
cases:
  - {id: boil-0, input: boil 0, group: boil}
  - {id: boil-1, input: boil 1, group: boil}
  - {id: melt-0, input: melt 0, group: melt}
  - {id: melt-1, input: melt 1, group: melt}
  - {id: freeze-0, input: freeze 0, group: freeze}
  - {id: freeze-1, input: freeze 1, group: freeze}
  - {id: change-the-state-of-matter-of-0, input: change-the-state-of-matter-of 0, group: change-the-state-of-matter-of}
  - {id: change-the-state-of-matter-of-1, input: change-the-state-of-matter-of 1, group: change-the-state-of-matter-of}
  - {id: use-thermometer-0, input: use-thermometer 0, group: use-thermometer}
  - {id: use-thermometer-1, input: use-thermometer 1, group: use-thermometer}
  - {id: measure-melting-point-known-substance-0, input: measure-melting-point-known-substance 0, group: measure-melting-point-known-substance}
  - {id: measure-melting-point-known-substance-1, input: measure-melting-point-known-substance 1, group: measure-melting-point-known-substance}
  - {id: measure-melting-point-unknown-substance-0, input: measure-melting-point-unknown-substance 0, group: measure-melting-point-unknown-substance}
  - {id: measure-melting-point-unknown-substance-1, input: measure-melting-point-unknown-substance 1, group: measure-melting-point-unknown-substance}
  - {id: power-component-0, input: power-component 0, group: power-component}
  - {id: power-component-1, input: power-component 1, group: power-component}
  - {id: power-component-renewable-vs-nonrenewable-energy-0, input: power-component-renewable-vs-nonrenewable-energy 0, group: power-component-renewable-vs-nonrenewable-energy}
  - {id: power-component-renewable-vs-nonrenewable-energy-1, input: power-component-renewable-vs-nonrenewable-energy 1, group: power-component-renewable-vs-nonrenewable-energy}
  - {id: test-conductivity-0, input: test-conductivity 0, group: test-conductivity}
  - {id: test-conductivity-1, input: test-conductivity 1, group: test-conductivity}
  - {id: test-conductivity-of-unknown-substances-0, input: test-conductivity-of-unknown-substances 0, group: test-conductivity-of-unknown-substances}
  - {id: test-conductivity-of-unknown-substances-1, input: test-conductivity-of-unknown-substances 1, group: test-conductivity-of-unknown-substances}
  - {id: find-living-thing-0, input: find-living-thing 0, group: find-living-thing}
  - {id: find-living-thing-1, input: find-living-thing 1, group: find-living-thing}
  - {id: find-non-living-thing-0, input: find-non-living-thing 0, group: find-non-living-thing}
  - {id: find-non-living-thing-1, input: find-non-living-thing 1, group: find-non-living-thing}
  - {id: find-plant-0, input: find-plant 0, group: find-plant}
  - {id: find-plant-1, input: find-plant 1, group: find-plant}
  - {id: find-animal-0, input: find-animal 0, group: find-animal}
  - {id: find-animal-1, input: find-animal 1, group: find-animal}
  - {id: grow-plant-0, input: grow-plant 0, group: grow-plant}
  - {id: grow-plant-1, input: grow-plant 1, group: grow-plant}
  - {id: grow-fruit-0, input: grow-fruit 0, group: grow-fruit}
  - {id: grow-fruit-1, input: grow-fruit 1, group: grow-fruit}
  - {id: chemistry-mix-0, input: chemistry-mix 0, group: chemistry-mix}
  - {id: chemistry-mix-1, input: chemistry-mix 1, group: chemistry-mix}
  - {id: chemistry-mix-paint-secondary-color-0, input: chemistry-mix-paint-secondary-color 0, group: chemistry-mix-paint-secondary-color}
  - {id: chemistry-mix-paint-secondary-color-1, input: chemistry-mix-paint-secondary-color 1, group: chemistry-mix-paint-secondary-color}
  - {id: chemistry-mix-paint-tertiary-color-0, input: chemistry-mix-paint-tertiary-color 0, group: chemistry-mix-paint-tertiary-color}
  - {id: chemistry-mix-paint-tertiary-color-1, input: chemistry-mix-paint-tertiary-color 1, group: chemistry-mix-paint-tertiary-color}
  - {id: lifespan-longest-lived-0, input: lifespan-longest-lived 0, group: lifespan-longest-lived}
  - {id: lifespan-longest-lived-1, input: lifespan-longest-lived 1, group: lifespan-longest-lived}
  - {id: lifespan-shortest-lived-0, input: lifespan-shortest-lived 0, group: lifespan-shortest-lived}
  - {id: lifespan-shortest-lived-1, input: lifespan-shortest-lived 1, group: lifespan-shortest-lived}
  - {id: lifespan-longest-lived-then-shortest-lived-0, input: lifespan-longest-lived-then-shortest-lived 0, group: lifespan-longest-lived-then-shortest-lived}
  - {id: lifespan-longest-lived-then-shortest-lived-1, input: lifespan-longest-lived-then-shortest-lived 1, group: lifespan-longest-lived-then-shortest-lived}
  - {id: identify-life-stages-1-0, input: identify-life-stages-1 0, group: identify-life-stages-1}
  - {id: identify-life-stages-1-1, input: identify-life-stages-1 1, group: identify-life-stages-1}
  - {id: identify-life-stages-2-0, input: identify-life-stages-2 0, group: identify-life-stages-2}
  - {id: identify-life-stages-2-1, input: identify-life-stages-2 1, group: identify-life-stages-2}
  - {id: inclined-plane-determine-angle-0, input: inclined-plane-determine-angle 0, group: inclined-plane-determine-angle}
  - {id: inclined-plane-determine-angle-1, input: inclined-plane-determine-angle 1, group: inclined-plane-determine-angle}
  - {id: inclined-plane-friction-named-surfaces-0, input: inclined-plane-friction-named-surfaces 0, group: inclined-plane-friction-named-surfaces}
  - {id: inclined-plane-friction-named-surfaces-1, input: inclined-plane-friction-named-surfaces 1, group: inclined-plane-friction-named-surfaces}
  - {id: inclined-plane-friction-unnamed-surfaces-0, input: inclined-plane-friction-unnamed-surfaces 0, group: inclined-plane-friction-unnamed-surfaces}
  - {id: inclined-plane-friction-unnamed-surfaces-1, input: inclined-plane-friction-unnamed-surfaces 1, group: inclined-plane-friction-unnamed-surfaces}
  - {id: mendelian-genetics-known-plant-0, input: mendelian-genetics-known-plant 0, group: mendelian-genetics-known-plant}
  - {id: mendelian-genetics-known-plant-1, input: mendelian-genetics-known-plant 1, group: mendelian-genetics-known-plant}
  - {id: mendelian-genetics-unknown-plant-0, input: mendelian-genetics-unknown-plant 0, group: mendelian-genetics-unknown-plant}
  - {id: mendelian-genetics-unknown-plant-1, input: mendelian-genetics-unknown-plant 1, group: mendelian-genetics-unknown-plant}
