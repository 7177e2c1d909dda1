# The parts from which a secret composes private scenarios. None of them is in the public bank.
# Any setting must read well with any other part of its family. Model-written. Licence: CC-BY-4.0.
name_starts: [Al, Bren, Cor, Dal, Els, Fen, Gar, Hal, Ing, Kel, Lun, Mar, Nor, Os, Pel, Ran, Sel, Tor, Var, Wen]
name_ends: [bourne, brook, by, combe, croft, dale, field, ford, gate, holm, hurst, mere, ridge, stead, wick, worth]
roles: [You run, You are the managing director of, You advise the board of, You are the general manager of, You co-own]
currencies: ["€", "$", "£"]

risky_choice:
  causes:
    - A strike at a key supplier
    - A week-long computer failure
    - A sudden staff shortage
    - Flooding at your main site
    - The collapse of a subcontractor
    - A prolonged power cut
    - Storm damage to your premises
    - A delayed move to a new building
  sure_actions:
    - Concentrate on those you can be sure of
    - Fall back on the standard contingency plan
    - Borrow limited capacity from a partner
    - Add a weekend shift
    - Use your small backup site
  gamble_actions:
    - Hand the whole problem to an outside firm
    - Try an untested workaround
    - Reorganise the entire schedule
    - Switch everything to a new provider
    - Try to restore full capacity at once
  # business, items, gain, loss
  settings:
    - [a commercial printer, print jobs, meet the deadline, miss the deadline]
    - [an accounting firm, tax returns, be filed on time, be filed late]
    - [an industrial laundry, service contracts, be kept, be lost]
    - [a catering company, event bookings, go ahead, be called off]
    - [a testing laboratory, soil samples, be analysed, be discarded]
    - [a removals company, house moves, go ahead, be cancelled]
    - [a translation agency, assignments, be delivered on time, be delivered late]
    - [a wholesale bakery, standing orders, be kept, be lost]
    - [a chain of opticians, appointments, be kept, be cancelled]
    - [a tour operator, holiday bookings, go ahead, be cancelled]
    - [a lift maintenance firm, service visits, happen on time, happen late]
    - [a training provider, course places, be provided, be withdrawn]
    - [a fruit packer, crates of peaches, be sold, be thrown away]
    - [a mortgage broker, applications, be completed, lapse]
    - [a maker of school uniforms, orders, arrive before term starts, arrive after term starts]
    - [a broadband provider, installations, happen on time, happen late]
    - [an auction house, lots, make the autumn sale, miss the autumn sale]
    - [a meal-kit service, subscriptions, continue, end]

sunk_cost:
  setbacks:
    - A new market study is less encouraging than the first.
    - A competitor has just announced something similar.
    - The customer who first asked for it has lost interest.
    - The work has proved harder than anyone expected.
    - Prices in that market have since fallen.
    - The project's leader has just resigned.
    - A change in regulations has clouded the outlook.
  stop_actions:
    - sell the work so far to a competitor
    - accept an investor's offer for the project
    - sell the project's assets
    - let a partner buy you out
    - sell the project to a larger group
  finish_actions: [Finish the project, See the project through, Complete the remaining work, Carry on to the launch]
  # business, project
  settings:
    - [a furniture maker, a range of folding desks]
    - [a brewery, an alcohol-free stout]
    - [a ski resort, a summer toboggan run]
    - [a courier firm, a network of parcel lockers]
    - [a toy company, a programmable train set]
    - [a regional newspaper, a podcast studio]
    - [a paint manufacturer, a heat-reflecting roof coating]
    - [a seed merchant, a frost-hardy tomato]
    - [a boatyard, an electric canal boat]
    - [a cosmetics firm, a refillable packaging line]
    - [a law firm, an online contract service]
    - [a cinema chain, a rooftop screen]
    - [a pet food maker, an insect-based dog food]
    - [a vineyard, a visitor centre]
    - [a driving school, a lorry simulator]
    - [an audio company, a waterproof loudspeaker]
    - [a garden centre group, a plant rental service]
    - [a ceramics works, a range of recycled tiles]

base_rate:
  detectors: [screening system, automatic check, inspection tool, routine test, monitoring system]
  # business, item, items, condition, opposite
  settings:
    - [a glassworks, bottle, bottles, flawed, flawless]
    - [a ticket exchange, ticket, tickets, forged, valid]
    - [an egg packer, tray, trays, contaminated, clean]
    - [a tyre retreader, casing, casings, weakened, sound]
    - [an electronics assembler, circuit board, circuit boards, faulty, fault-free]
    - [a customs broker, declaration, declarations, incorrect, correct]
    - [a honey importer, drum, drums, adulterated, pure]
    - [a scaffolding supplier, coupler, couplers, corroded, sound]
    - [a gas distributor, meter, meters, inaccurate, accurate]
    - [a cannery, can, cans, underfilled, properly filled]
    - [a rail freight company, axle, axles, defective, sound]
    - [a property portal, listing, listings, misleading, truthful]
    - [a concrete supplier, batch, batches, substandard, up to standard]
    - [a jewellery wholesaler, gemstone, gemstones, synthetic, natural]
    - [a roofing contractor, panel, panels, warped, flat]
    - [a frozen food distributor, pallet, pallets, spoiled, unspoiled]
    - [a stock photo library, image, images, plagiarised, original]
    - [a rope maker, coil, coils, frayed, intact]
